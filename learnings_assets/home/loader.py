"""Makes the database match the archive. It is the only way in, so a rebuild gives the same rows."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import chain, islice
from pathlib import Path

import msgspec
from msgspec.structs import asdict, replace

from learnings_assets.archive.ledger import MAX_LEDGER_MB, entry_name, parse_ledger
from learnings_assets.archive.listing import Listing
from learnings_assets.archive.machines import parse_heartbeat
from learnings_assets.archive.patterns import parse_pattern
from learnings_assets.archive.rollups import parse_rollup
from learnings_assets.archive.sessions import parse_session
from learnings_assets.domain.errors import MalformedError
from learnings_assets.domain.text.redaction import redact
from learnings_assets.domain.text.strings import fingerprint, plural, printable
from learnings_assets.files import MAX_FILE_MB, decode, read_limited
from learnings_assets.home.run_report import RunReport, describe
from learnings_assets.home.second_core import ahead
from learnings_assets.warehouse.database import Row, Warehouse

Rows = Iterator[tuple[str, Row]]  # each with its raw table
FILES_AT_ONCE = 500
FORK_FILES = 100  # fewer are parsed in this process
_SECRET = "it holds what looks like a secret, so it is not committed; take that out of the file"


class Loader:
    """Lives as long as its connection. It remembers what is loaded, so that asking again is cheap."""

    def __init__(self, archive: Path, tables: Warehouse) -> None:
        self.tables, self.listing = tables, Listing(archive)
        known = tables.rows("warehouse/select_stamps")
        self._stamps: dict[str, str] = {row["path"]: row["stamp"] for row in known}
        self._filled: dict[str, list[str]] = {row["path"]: row["tables"] for row in known}

    def load(self, aliases: Mapping[str, str], journal: RunReport) -> None:
        found, loaded = self.listing.stamps(fingerprint(sorted(aliases.items()), length=6)), self._stamps
        if found == loaded:
            return
        changed = sorted({path for path, _ in found.items() ^ loaded.items()})
        waiting = (
            journal.track("Loading the archive", changed) if len(changed) > FILES_AT_ONCE else iter(changed)
        )

        def parse(path: str) -> Iterator[list[tuple[str, bytes]]]:
            rows = _rows(path, self.listing.files[path], found[path], aliases) if path in found else ()
            for row in (row for table, row in rows if table in ("filings", "notes", "mentions")):
                row["current_project"] = aliases.get(row["project"], row["project"])
            yield [(table, msgspec.json.encode(row | {"path": path})) for table, row in rows]

        with ahead(parse, changed, len(changed) >= FORK_FILES) as parsed:
            files = ((path, its) for path, (its,) in zip(waiting, parsed, strict=True))
            while batch := dict(islice(files, FILES_AT_ONCE)):
                rows: dict[str, list[bytes]] = defaultdict(list)
                for table, row in chain.from_iterable(batch.values()):
                    rows[table].append(row)
                self.tables.replace(
                    batch, rows, {table for path in batch for table in self._filled.pop(path, ())}
                )
                self._filled |= {path: [*{table for table, _ in its}] for path, its in batch.items() if its}
        self._stamps = found


def _rows(path: str, file: str, stamp: str, aliases: Mapping[str, str]) -> list[tuple[str, Row]]:
    content = b""
    try:
        content = read_limited(file, MAX_LEDGER_MB if path.startswith("ledger/") else MAX_FILE_MB)
        text = decode(content)
        match path.partition("/")[0]:
            case "sessions":
                rows = list(_session(path, text, aliases))
            case "patterns":
                rows = list(_pattern(path, text))
            case "rollups":
                rows = list(_rollup(path, text))
            case "ledger":
                rows = list(_ledger(text))
            case _:
                rows = [("machines", asdict(parse_heartbeat(text)))]
    except Exception as error:  # whatever a file holds, the others are loaded
        message = f"{describe(error)}; it is left as it is, and not read"
        rows = [_fault(message, is_malformed=isinstance(error, MalformedError), is_withheld=True)]
    filled = sorted({"files", *(table for table, _ in rows)})
    return [
        *rows,
        ("files", {"stamp": stamp, "sha256": hashlib.sha256(content).hexdigest(), "tables": filled}),
    ]


def _fault(message: str, is_malformed: bool = False, is_withheld: bool = False) -> tuple[str, Row]:
    return "faults", {"message": redact(message), "is_malformed": is_malformed, "is_withheld": is_withheld}


def _session(path: str, text: str, aliases: Mapping[str, str]) -> Rows:
    session, flags = parse_session(text, path)
    yield from map(_fault, flags)
    if redact(text) != printable(text):
        written, session = session, session.redacted()
        # In a file of ours, only an edit can have brought one in.
        if session.analyst is None or session != written:
            yield _fault(_SECRET, is_withheld=True)
    session = replace(session, project=aliases.get(session.project, session.project))
    summary = session.summary
    claims = [(item.item_id, item.text, item.author, item.is_resolved) for item in summary.items]
    counts = (session.prompt_count, session.tool_call_count, session.output_tokens)
    facts = {
        "overview": summary.overview,
        "tickets": summary.tickets,
        "watermark": session.watermark and msgspec.json.encode(session.watermark).decode(),
        "contents": fingerprint(
            session.project, session.session_id, session.day, summary.overview, claims, counts
        ),
        "experience": summary.experience,
        "is_ongoing": session.ongoing is not None,
        "summary": None,
    }
    yield "sessions", asdict(session) | facts
    for position, item in enumerate(summary.items):
        yield "items", asdict(item) | {"position": position, "is_loose_end": item.is_loose_end}


def _pattern(path: str, text: str) -> Rows:
    pattern, mentions = parse_pattern(text, path)
    written = [pattern.description, pattern.action, *(mention.text for mention in mentions)]
    if any(redact(line) != line for line in written):
        yield _fault(_SECRET, is_withheld=True)
    yield (
        "patterns",
        asdict(pattern) | {"description": redact(pattern.description), "action": redact(pattern.action)},
    )
    for mention in mentions:
        yield "mentions", asdict(mention) | {"pattern_id": pattern.pattern_id, "text": redact(mention.text)}


def _rollup(path: str, text: str) -> Rows:
    rollup = parse_rollup(text, path)
    period = {"level": rollup.period.level, "period_start": rollup.period.start, "period": rollup.period.name}
    yield "rollups", asdict(rollup) | asdict(rollup.counts) | period | {"narrative": None}


def _ledger(text: str) -> Rows:
    entries, damaged = parse_ledger(text)
    if damaged:
        yield _fault(f"{plural(len(damaged), 'line')} cannot be read, the first at line {damaged[0]}")
    for line, entry in entries:
        yield f"{entry_name(entry)}s", asdict(entry) | {"line": line}
