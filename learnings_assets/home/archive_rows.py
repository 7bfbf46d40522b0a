"""Parses one archive file into rows of the raw tables. It uses no database, so any process can do it."""

import hashlib
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import asdict, replace

from learnings_assets.archive.ledger import MAX_LEDGER_MB, entry_name, ledger_text, parse_ledger
from learnings_assets.archive.machines import parse_heartbeat
from learnings_assets.archive.patterns import parse_pattern
from learnings_assets.archive.rollups import parse_rollup
from learnings_assets.archive.sessions import parse_session
from learnings_assets.domain.errors import MalformedError
from learnings_assets.domain.text.redaction import redact
from learnings_assets.domain.text.strings import fingerprint, plural, printable
from learnings_assets.files import MAX_FILE_MB, decode, read_limited
from learnings_assets.home.run_report import describe

Row = dict[str, Any]
Rows = Iterator[tuple[str, Row]]  # each with its raw table
_SECRET = (
    "it holds what looks like a secret, so it is not committed; take that out of the file. "
    "If git has it from before, rotate the secret and see `learnings forget`"
)


class ArchiveFile(NamedTuple):
    path: str  # within the archive
    full_path: str
    stamp: str


def encoded_rows(aliases: Mapping[str, str], file: ArchiveFile) -> list[tuple[str, bytes]]:
    """Return each of a file's rows as JSON, with its table. A file that cannot be read gives a fault."""
    rows = _rows(*file, aliases)
    for row in (
        row for table, row in rows if table in ("filings", "notes", "mentions", "footprints", "releases")
    ):
        row["current_project"] = aliases.get(row["project"], row["project"])
    return [(table, msgspec.json.encode(row | {"path": file.path})) for table, row in rows]


def _rows(path: str, file: str, stamp: str, aliases: Mapping[str, str]) -> list[tuple[str, Row]]:
    content = b""
    try:
        content = read_limited(file, MAX_LEDGER_MB if path.startswith("ledger/") else MAX_FILE_MB)
        text = ledger_text(content) if path.startswith("ledger/") else decode(content)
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
        said_at = max((cited.at for cited in item.evidence), default=0) or None
        yield (
            "items",
            asdict(item) | {"position": position, "is_loose_end": item.is_loose_end, "said_at": said_at},
        )


def _pattern(path: str, text: str) -> Rows:
    pattern, mentions = parse_pattern(text, path)
    written = [
        pattern.description,
        pattern.action,
        pattern.title,
        *pattern.lines,
        *(mention.text for mention in mentions),
    ]
    if any(redact(line) != line for line in written):
        yield _fault(_SECRET, is_withheld=True)
    yield (
        "patterns",
        asdict(pattern)
        | {
            "description": redact(pattern.description),
            "action": redact(pattern.action),
            "title": redact(pattern.title),
            "lines": list(map(redact, pattern.lines)),
        },
    )
    for mention in mentions:
        yield "mentions", asdict(mention) | {"pattern_id": pattern.pattern_id, "text": redact(mention.text)}


def _rollup(path: str, text: str) -> Rows:
    rollup = parse_rollup(text, path)
    period = {"level": rollup.period.level, "period_start": rollup.period.start, "period": rollup.period.name}
    yield (
        "rollups",
        asdict(rollup) | asdict(rollup.counts) | period | {"narrative": None, "change_lines": None},
    )


def _ledger(text: str) -> Rows:
    entries, damaged = parse_ledger(text)
    if not text:
        yield _fault(
            "it is empty; take its lines from git's history or a backup, or delete it", is_withheld=True
        )
    if damaged:
        yield _fault(f"{plural(len(damaged), 'line')} cannot be read, the first at line {damaged[0]}")
    for line, entry in entries:
        yield f"{entry_name(entry)}s", asdict(entry) | {"line": line}
