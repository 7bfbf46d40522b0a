"""The append-only ledger. Each machine writes its own folder, so git never has to merge it."""

import codecs
import os
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, date, datetime
from pathlib import Path

import msgspec
from msgspec.structs import replace

from learnings_assets.domain.ledger import AnyEntry
from learnings_assets.domain.text.file_names import file_name
from learnings_assets.files import decode, is_synced, sync, to_path, write_atomically

MAX_LEDGER_MB = 512  # one file takes the verdicts of a whole backfill
_DECODER = msgspec.json.Decoder(AnyEntry)
_TAIL_BYTES = 2**14


def entry_name(entry: AnyEntry) -> str:
    return str(entry.__struct_config__.tag)


def _folder(archive: Path, machine: str) -> Path:
    return archive / "ledger" / to_path(file_name(machine))


def append(archive: Path, machine: str, now: datetime, entries: Iterable[AnyEntry], writer: str = "") -> None:
    """Appends entries to this machine's ledger, in one file for each type and day.

    Types are written in the order in which they first appear. A process that does not hold the home's lock
    names itself as `writer`, and gets files of its own.
    """
    folder, now = _folder(archive, machine), now.astimezone(UTC).replace(microsecond=0)
    by_type = defaultdict(list)
    for entry in entries:
        by_type[entry_name(entry)].append(entry)
    for name, batch in by_type.items():
        at = _not_before_the_last(folder, name, now)
        path = folder / f"{at:%Y-%m}" / f"{at:%d}-{name}s{writer and '.'}{writer}.jsonl"
        _append_whole(path, msgspec.json.Encoder().encode_lines([replace(entry, at=at) for entry in batch]))


def _not_before_the_last(folder: Path, name: str, now: datetime) -> datetime:
    """A new entry's time: `now`, or the last entry's if the clock was set back, since the latest wins."""
    months = [month for month in folder.glob("*-*") if month.name >= f"{now:%Y-%m}"]
    files = [file for month in months for file in month.glob(f"[0-9][0-9]-{name}s.jsonl")]
    for path in sorted(files, reverse=True):
        with path.open("rb") as file:
            file.seek(max(0, path.stat().st_size - _TAIL_BYTES))
            for line in reversed(file.read().splitlines()):
                with suppress(ValueError, TypeError, RecursionError):
                    last: datetime = _DECODER.decode(line).at or now
                    return max(now, last).astimezone(UTC)
    return now


def _append_whole(path: Path, lines: bytes) -> None:
    """Appends all the lines or none, so that a full disk leaves no half line for later runs to report."""
    if not path.exists():
        write_atomically(path, lines)  # so that an empty file is always a damaged one
        return
    with path.open("a+b", buffering=0) as file:
        size = file.tell()
        rest = b"\n" * (size > 0 and os.pread(file.fileno(), 1, size - 1) != b"\n") + lines
        try:
            while rest:
                rest = rest[file.write(rest) :]
        except OSError:
            file.truncate(size)
            raise
    if is_synced(path):
        sync(path)


def call_files(archive: Path, machine: str, since: date) -> list[Path]:
    """This machine's files of calls, from the day `since` in UTC."""
    files = _folder(archive, machine).glob("*-*/[0-9][0-9]-calls*.jsonl")
    return sorted(file for file in files if f"{file.parent.name}-{file.name[:2]}" >= f"{since}")


def written_by(archive: Path, machine: str, prefix: str) -> list[AnyEntry]:
    """The entries of the writers whose names start with `prefix`, in order for each writer and type."""
    files = sorted(_folder(archive, machine).glob(f"*/*.{prefix}*.jsonl"))
    return [entry for file in files for _, entry in parse_ledger(file.read_text("utf-8", "replace"))[0]]


def ledger_text(content: bytes) -> str:
    """A ledger file's text, in which a bad byte spoils no other line."""
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return decode(content)
    return content.decode("utf-8-sig", "replace")


def parse_ledger(text: str) -> tuple[list[tuple[int, AnyEntry]], list[int]]:
    """Parses a ledger file into its entries with their line numbers, and the numbers of damaged lines."""
    entries, damaged = [], []
    for number, line in enumerate(text.split("\n"), 1):
        found = [_entry(piece) for piece in line.split("\0") if piece.strip()]  # NULs may cover a line end
        entries += [(number, entry) for entry in found if entry is not None]
        if "\0" in line or None in found:
            damaged.append(number)
    return entries, damaged


def _entry(line: str) -> AnyEntry | None:
    try:
        entry: AnyEntry = _DECODER.decode(line)
    except (msgspec.DecodeError, RecursionError):
        return None
    return entry


def with_lost_entries(content: bytes, committed: bytes) -> bytes | None:
    """The file with the committed entries that it has lost, or None if it has lost none.

    `forget` blanks an entry and keeps its time, so entries are counted by that.
    """
    if content.startswith(committed):
        return None
    held, before = (
        [entry for _, entry in parse_ledger(version.decode("utf-8-sig", "replace"))[0]]
        for version in (content, committed)
    )
    if Counter(entry.at for entry in before) <= Counter(entry.at for entry in held):
        return None
    encode = msgspec.json.encode
    added = Counter(map(encode, held)) - Counter(map(encode, before))
    return committed.removesuffix(b"\n") + b"\n" + b"".join(line + b"\n" for line in added.elements())
