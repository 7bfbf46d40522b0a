"""Pattern files. We keep the counts and our own evidence lines current; the rest is a person's to edit."""

import re
from collections.abc import Sequence
from datetime import date
from pathlib import PurePosixPath
from typing import cast, get_args

from msgspec import Struct

from learnings_assets.archive import frontmatter
from learnings_assets.domain import markdown
from learnings_assets.domain.errors import MalformedError
from learnings_assets.domain.patterns import Pattern, Status
from learnings_assets.domain.text import printable

_DESCRIPTION, _EVIDENCE, _ACTION = _KNOWN = ("description", "evidence", "suggested action")
_MENTION = re.compile(r"(?P<day>.+?\d) (?P<project>.+?) session (?P<session_id>[^\s:]+):")
_OURS = re.compile(r"<!-- itm-[0-9a-f]+ -->")


class Mention(Struct, frozen=True):
    """A line of evidence. One that a person or another tool wrote has no item."""

    day: date
    project: str
    session_id: str
    text: str = ""
    item_id: str | None = None


class Standing(Struct, frozen=True):
    """What SQL counts for a pattern."""

    first_seen: date | None = None
    last_seen: date | None = None
    session_count: int = 0
    projects: tuple[str, ...] = ()


def pattern_path(pattern_id: str) -> str:
    return f"patterns/{pattern_id}.md"


def parse_pattern(text: str, path: str) -> tuple[Pattern, list[Mention]]:
    """The pattern, and the evidence in it that the ledger does not hold."""
    document = frontmatter.split(printable(text))
    status = (document.text("status") or "").lower()
    if status not in get_args(Status):
        raise MalformedError(
            f"its status is {status or 'missing'}, and not one of {', '.join(get_args(Status))}"
        )
    entries = {section.name: section.entries for section in markdown.sections(document.body, _KNOWN)}
    mentions = []
    for entry in entries.get(_EVIDENCE, []):
        found = None if _OURS.search(entry.text) else _MENTION.match(entry.text)
        if found and len(days := frontmatter.readings(found["day"])) == 1:
            mentions.append(
                Mention(days.pop(), found["project"], found["session_id"], entry.text[found.end() :].strip())
            )
    description, action = (
        " ".join(markdown.prose(entries.get(name, []))) for name in (_DESCRIPTION, _ACTION)
    )
    pattern_id = document.text("id") or PurePosixPath(path).stem
    return Pattern(
        pattern_id, cast(Status, status), description, action, document.text("signature") or ""
    ), mentions


def _line(mention: Mention) -> str:
    seen = markdown.inert(f"{mention.project} session {mention.session_id}: {mention.text}")
    return f"- {mention.day} {seen} <!-- {mention.item_id} -->"


def render_pattern(
    pattern: Pattern, standing: Standing, mentions: Sequence[Mention], previous: str = ""
) -> str:
    document = frontmatter.split(previous)
    fields = {
        "id": pattern.pattern_id,
        "status": pattern.status,
        "first_seen": standing.first_seen,
        "last_seen": standing.last_seen,
        "occurrences": standing.session_count,
        "projects": list(standing.projects),
        "tickets_created": document.texts("tickets_created"),
        "signature": pattern.signature or None,
    }
    body = document.body or "\n\n".join(
        [
            markdown.section_text("Description", [markdown.paragraph(pattern.description, _KNOWN)]),
            "### Evidence",
            markdown.section_text("Suggested Action", [markdown.paragraph(pattern.action, _KNOWN)]),
        ]
    )
    sections = markdown.sections(body, _KNOWN)
    evidence = next((section for section in sections if section.name == _EVIDENCE), None)
    if evidence is None:
        sections.append(evidence := markdown.Section(_EVIDENCE, lines=["### Evidence"]))
    ours = {
        number
        for e in evidence.entries
        if _OURS.search(e.text)
        for number in range(e.first_line, e.last_line + 1)
    }
    start = 1 + sum(len(section.lines) for section in sections[: sections.index(evidence)])
    theirs = "\n".join(line for number, line in enumerate(evidence.lines, start) if number not in ours)
    evidence.lines = [
        theirs.rstrip(),
        *(_line(m) for m in mentions),
        "",
    ]
    kept = {name: value for name, value in document.fields.items() if name not in fields}
    return frontmatter.join(fields | kept, "\n".join(line for section in sections for line in section.lines))
