"""The append-only ledger. Each machine writes its own folder, so git never has to merge it."""

import os
from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path

import msgspec
from msgspec.structs import replace

from learnings_assets.domain.ledger import AnyEntry
from learnings_assets.domain.names import file_name
from learnings_assets.files import to_path

_DECODER = msgspec.json.Decoder(AnyEntry)


def entry_name(entry: AnyEntry) -> str:
    return str(entry.__struct_config__.tag)


def _folder(archive: Path, machine: str) -> Path:
    return archive / "ledger" / to_path(file_name(machine))


def append(archive: Path, machine: str, now: datetime, entries: Iterable[AnyEntry], writer: str = "") -> None:
    """Entries of each type go to one file a day, the types in the order in which they first appear.

    A process that does not hold the home's lock names itself as `writer`, and gets files of its own.
    """
    at = now.astimezone(UTC).replace(microsecond=0)
    by_type = defaultdict(list)
    for entry in entries:
        by_type[entry_name(entry)].append(replace(entry, at=at))
    for name, batch in by_type.items():
        path = _folder(archive, machine) / f"{at:%Y-%m}" / f"{at:%d}-{name}s{writer and '.'}{writer}.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a+b") as file:
            is_torn = file.tell() > 0 and os.pread(file.fileno(), 1, file.tell() - 1) != b"\n"
            file.write(b"\n" * is_torn + msgspec.json.Encoder().encode_lines(batch))


def written_by(archive: Path, machine: str, prefix: str) -> list[AnyEntry]:
    """The entries of the writers whose names begin so. Each writer's entries of a type are in order."""
    files = sorted(_folder(archive, machine).glob(f"*/*.{prefix}*.jsonl"))
    return [entry for file in files for _, entry in parse_ledger(file.read_text("utf-8", "replace"))[0]]


def parse_ledger(text: str) -> tuple[list[tuple[int, AnyEntry]], list[int]]:
    """Each entry with its line number, and the numbers of the lines that hold none."""
    entries, damaged = [], []
    for number, line in enumerate(text.split("\n"), 1):
        try:
            if line.strip():
                entries.append((number, _DECODER.decode(line)))
        except msgspec.DecodeError:
            damaged.append(number)
    return entries, damaged
