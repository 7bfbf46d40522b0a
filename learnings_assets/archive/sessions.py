"""Reads and writes session files. The body gives items and tags; the frontmatter adds facts and evidence."""

import re
import sys
import unicodedata
from contextlib import suppress
from datetime import UTC, date, datetime
from pathlib import Path, PurePosixPath
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import asdict, replace

from learnings_assets import frontmatter
from learnings_assets.archive.dates import possible_days
from learnings_assets.domain.errors import MalformedError
from learnings_assets.domain.sessions import summary_text
from learnings_assets.domain.sessions.activity import Activity
from learnings_assets.domain.sessions.session import UNKNOWN, Evidence, Experience, Item, Session, Watermark
from learnings_assets.domain.text import markdown
from learnings_assets.domain.text.file_names import file_name
from learnings_assets.domain.text.strings import one_line, printable
from learnings_assets.files import decode, decode_as_saved, to_path, write_atomically
from learnings_assets.frontmatter import Document

_BEGIN = re.compile(rf"^[ \t]*{summary_text.BEGIN_PATTERN}", re.MULTILINE | re.IGNORECASE)
_END = re.compile(rf"^[ \t]*{summary_text.END_PATTERN}", re.MULTILINE | re.IGNORECASE)
_FILE_NAME = re.compile(r"(\d{4}-\d\d-\d\d|unknown)(?:-(.+))?")
_PROCESSED = re.compile(r"""(?im)(?:^|(?<=\r))([ "']*processed[ \t"']*:)[ \t]*[^\s#]*""")
_TEXTS = ("branch", "agent", "machine", "analyst", "model", "prompt_version", "first_prompt")
_NUMBERS = ("duration_minutes", "message_count", "prompt_count", "tool_call_count", "output_tokens")


class _Citation(Struct, omit_defaults=True):
    transcript: int  # its place in `transcripts`, from 0
    lines: tuple[int, int]
    quote: str
    at: int = 0


class _ItemFields(Struct, omit_defaults=True):
    """What the frontmatter adds to an item."""

    author: str = "agent"
    stated: bool = False
    confidence: float = 1.0
    topic: str = ""
    signature: str = ""
    category: str = ""
    hearsay: bool = False
    carried: bool = False
    evidence: list[_Citation] = []
    replaces: str = ""


class _Transcript(Struct):
    path: str
    last_line: int


class _Provenance(Struct):
    covers: tuple[datetime, datetime] | None = None
    transcripts: list[_Transcript] = []
    activity: Activity | None = None
    ongoing: Experience | None = None
    items: dict[str, _ItemFields] = {}


def session_path(project: str, day: date, session_id: str) -> str:
    """Where a session's file for one day belongs, within the archive."""
    return f"sessions/{file_name(project)}/{day}-{file_name(session_id)}.md"


def is_named_after(path: str, session_id: str) -> bool:
    """Whether a file's name ends in this session's id."""
    return PurePosixPath(path).stem.endswith(f"-{file_name(session_id)}")


def _marker_positions(document: Document) -> tuple[int, int, int, int]:
    """Where the opening marker starts and ends, then the closing one."""
    begin = _BEGIN.search(document.body)
    ends = list(_END.finditer(document.body, begin.end())) if begin else []
    if not begin or not ends:
        raise MalformedError(f"it has no {summary_text.END if begin else summary_text.BEGIN} line")
    return *begin.span(), *ends[-1].span()


def parse_session(text: str, path: str) -> tuple[Session, list[str]]:
    """Parses a session file into the session and warnings for a person. `path` is within the archive."""
    if not text.strip():
        raise MalformedError("it is empty")
    document = frontmatter.split(printable(text))
    _, start, end, _ = _marker_positions(document)
    first_line = document.body_line + document.body.count("\n", 0, start)
    summary = summary_text.read_summary(document.body[start:end], path, first_line)
    if not summary.overview and not summary.items:
        raise MalformedError("there is no overview and no item between its markers")

    project, session_id, day, flags = _identity(document, PurePosixPath(path))
    analyst = document.text("analyst")
    try:
        provenance = msgspec.convert(document.fields if analyst else {}, _Provenance, strict=False)
        items = [_with_id(_with_item_fields(item, provenance), session_id, day) for item in summary.items]
    except (msgspec.ValidationError, IndexError) as error:
        raise MalformedError(f"the evidence in its frontmatter is damaged ({error})") from None

    # Earlier tools filled `tickets` with fragments of longer ids, so the body wins if it has a say.
    has_section = any(
        s.name.startswith("ticket") for s in markdown.sections(document.body, summary_text.KNOWN)
    )
    tickets = summary.tickets if has_section else document.texts("tickets")
    facts: dict[str, Any] = {name: document.text(name) for name in _TEXTS}
    facts |= {name: document.number(name) for name in _NUMBERS}
    if facts["tool_call_count"] is None:
        facts["tool_call_count"] = document.number("tool_uses")
    watermark = None
    if provenance.covers:
        since, until = (int(moment.timestamp()) for moment in provenance.covers)
        watermark = Watermark(
            since, until, {source.path: source.last_line for source in provenance.transcripts}
        )
    summary = replace(
        summary,
        items=tuple({item.item_id: item for item in items}.values()),
        tickets=tuple(dict.fromkeys(ticket.removeprefix(f"{project}/") for ticket in tickets)),
    )
    facts |= {name: document.moment(name) for name in ("started_at", "ended_at")}
    facts |= {"activity": provenance.activity, "ongoing": provenance.ongoing}
    processed = document.flag("processed")
    return Session(project, session_id, day, summary, processed, watermark=watermark, **facts), flags


def _identity(document: Document, path: PurePosixPath) -> tuple[str, str, date | None, list[str]]:
    """The project, session id and day, with warnings. Each is from the frontmatter, else from the path."""
    named = _FILE_NAME.fullmatch(path.stem)
    project = document.text("project") or (path.parts[1] if len(path.parts) > 2 else UNKNOWN)
    name = (named and named[2]) or UNKNOWN
    if name != UNKNOWN and not re.search(r"\d|^[a-fA-F-]{8,}$", name):
        name = f"{file_name(project)}/{name}"  # no agent's id, and any project can have its "notes"
    session_id = document.text("session_id") or name
    written, in_name = document.text("date"), possible_days(named[1]) if named else set()
    days = possible_days(written) if written else set()
    if len(days) != 1:
        days = (days & in_name or days) if days else in_name
    day = days.pop() if len(days) == 1 else None

    flags = [
        f"its {name} is unknown"
        for name, v in (("project", project), ("session_id", session_id))
        if v == UNKNOWN
    ]
    if day is None:
        cause = f"{written!r} can be read two ways" if days else "is unknown"
        flags.append(f"its date {cause}, so it counts for no day until you write it as YYYY-MM-DD")
    return unicodedata.normalize("NFC", one_line(project)), one_line(session_id), day, flags


def _with_id(item: Item, session_id: str, day: date | None) -> Item:
    """Gives an item an id if it has none, from its redacted text, so that removing a secret keeps the id."""
    return item if item.item_id else replace(item, item_id=item.redacted().named(session_id, day).item_id)


def _with_item_fields(item: Item, provenance: _Provenance) -> Item:
    """Adds what the frontmatter says about an item: its evidence, author, confidence and so on."""
    notes = provenance.items.get(item.item_id)
    if notes is None:
        return item
    evidence = tuple(
        Evidence(provenance.transcripts[c.transcript].path, *c.lines, c.quote, c.at) for c in notes.evidence
    )
    is_tagged = item.kind == "decision" and "user" in (item.author, notes.author)
    return replace(
        item,
        evidence=evidence or item.evidence,
        author=item.author if is_tagged else notes.author,
        is_stated=notes.stated,
        confidence=notes.confidence,
        topic=notes.topic,
        signature=notes.signature,
        category=notes.category,
        is_hearsay=notes.hearsay,
        is_carried=notes.carried,
        replaces=notes.replaces,
    )


def render_session(session: Session, path: str, previous: str = "") -> str:
    """The text of a session's file. It keeps the sections and fields that a person added to `previous`."""
    lines = dict(session.watermark.lines or {}) if session.watermark else {}
    notes = {}
    for item in session.summary.items:
        cited = []
        for evidence in item.evidence:
            if evidence.transcript != path:  # its own lines are found again on reading
                lines.setdefault(evidence.transcript, 0)
                number = list(lines).index(evidence.transcript)
                cited.append(
                    _Citation(number, (evidence.first_line, evidence.last_line), evidence.quote, evidence.at)
                )
        notes[item.item_id] = _ItemFields(
            sys.intern(item.author),  # a default is left out only if it is the same object
            item.is_stated,
            item.confidence,
            item.topic,
            item.signature,
            item.category,
            item.is_hearsay,
            item.is_carried,
            cited,
            item.replaces,
        )
    mark = session.watermark
    fields = {
        "project": session.project,
        "session_id": session.session_id,
        "date": session.day or UNKNOWN,
        **{name: getattr(session, name) for name in _TEXTS},
        "started_at": frontmatter.timestamp(session.started_at),
        "ended_at": frontmatter.timestamp(session.ended_at),
        **{name: getattr(session, name) for name in _NUMBERS},
        "activity": session.activity and asdict(session.activity),
        "tickets": list(session.summary.tickets),
        "processed": session.is_processed,
        "ongoing": session.ongoing
        and {name: v for name, v in msgspec.json.decode(msgspec.json.encode(session.ongoing)).items() if v},
        "covers": mark
        and [frontmatter.timestamp(datetime.fromtimestamp(t, UTC)) for t in (mark.since, mark.until)],
        "transcripts": [{"path": name, "last_line": line} for name, line in lines.items()],
        "items": msgspec.json.decode(msgspec.json.encode(notes)) or None,
    }
    before, after, others = "", "", []
    if previous:
        document = frontmatter.split(previous)
        opening, start, end, closing = _marker_positions(document)
        before, after = document.body[:opening], document.body[closing:]
        others = summary_text.other_sections(document.body[start:end])
        fields |= {name: value for name, value in document.fields.items() if name not in fields}
    return frontmatter.join(fields, before + summary_text.write_summary(session.summary, others) + after)


def read_session(archive: Path, path: str) -> Session:
    return parse_session(decode((archive / to_path(path)).read_bytes()), path)[0]


def write_session(archive: Path, path: str, session: Session) -> bool:
    """Writes a session's file, keeping a person's additions. Returns whether it changed."""
    file = archive / to_path(path)
    return write_atomically(
        file, render_session(session, path, decode(file.read_bytes()) if file.exists() else "")
    )


def mark_processed(archive: Path, path: str) -> None:
    """Sets `processed: true`. Every other byte of the file stays, since it may be a person's."""
    file = archive / to_path(path)
    content = file.read_bytes()
    saved = decode_as_saved(content)
    text, line_end = saved.text, saved.line_end
    document = frontmatter.split(decode(content))
    if "processed" in document.fields:
        text = _PROCESSED.sub(lambda found: f"{found[1]} true", text, count=1)
    elif document.body_line > 1:
        lines = re.split(r"(?<=\n)|(?<=\r)(?!\n)", text)
        lines.insert(document.body_line - 2, f"processed: true{line_end}")  # before the closing delimiter
        text = "".join(lines)
    else:
        text = frontmatter.join({"processed": True}, "").replace("\n", line_end) + text
    flagged = saved.encode(text)
    with suppress(MalformedError):  # where the edit would do harm, the ledger alone says it
        if frontmatter.split(decode(flagged)).flag("processed"):
            write_atomically(file, flagged)
