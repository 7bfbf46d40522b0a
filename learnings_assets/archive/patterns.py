"""Reads and edits pattern files. People edit them too, so only evidence and marked lines are changed."""

import re
from collections.abc import Callable, Collection, Sequence
from datetime import date
from functools import lru_cache
from pathlib import PurePosixPath
from typing import cast, get_args

from msgspec import Struct

from learnings_assets import frontmatter
from learnings_assets.archive.dates import possible_days
from learnings_assets.domain.errors import MalformedError
from learnings_assets.domain.patterns import Pattern, Status
from learnings_assets.domain.text import markdown
from learnings_assets.domain.text.strings import printable

_DESCRIPTION, _EVIDENCE, _ACTION = "description", "evidence", "suggested action"
_LINES = "proposed lines"
_KNOWN = (_DESCRIPTION, _EVIDENCE, _ACTION, "solved elsewhere", "recurrence", "resolution", _LINES, "outcome")
_MENTION = re.compile(r"(?P<day>.+?\d) (?P<project>.+?) session (?P<session_id>[^\s:]+):")
_CITED = re.compile(r"<!-- (itm-[0-9a-f]+) -->")
_KEPT_CURRENT = "<!-- kept current -->"


class Mention(Struct, frozen=True):
    """A line of evidence. One that code counted, or that a person or another tool wrote, has no item."""

    day: date | None = None
    project: str = ""
    session_id: str = ""
    text: str = ""
    item_id: str | None = None

    @property
    def line(self) -> str:
        return f"{self.day} {markdown.inert(f'{self.project} session {self.session_id}: {self.text}')}"


def pattern_path(pattern_id: str) -> str:
    return f"patterns/{pattern_id}.md"


@lru_cache(maxsize=256)  # a night reads each several times
def parse_pattern(text: str, path: str) -> tuple[Pattern, tuple[Mention, ...]]:
    """Parses a pattern file into the pattern and its lines of evidence."""
    document = frontmatter.split(printable(text))
    status = (document.text("status") or "").lower()
    if status not in get_args(Status):
        raise MalformedError(
            f"its status is {status or 'missing'}, and not one of {', '.join(get_args(Status))}"
        )
    sections = markdown.sections(document.body, _KNOWN)
    description, action = (
        " ".join(markdown.prose(e for section in sections if section.name == name for e in section.entries))
        for name in (_DESCRIPTION, _ACTION)
    )
    resolved_on = max(possible_days((document.text("resolved_at") or "").partition("T")[0]), default=None)
    pattern = Pattern(
        document.text("id") or PurePosixPath(path).stem,
        cast(Status, status),
        description,
        action,
        document.text("signature") or "",
        tuple(document.texts("tickets_created")),
        document.moment("resolved_at"),
        resolved_on,
        title=document.text("title") or "",
        worth=worth if (worth := document.number("worth")) in range(1, 6) else None,
        friction=document.text("friction") or "",
        lines=tuple(markdown.prose(e for s in sections if s.name == _LINES for e in s.entries)),
    )
    evidence = (entry for section in sections if section.name == _EVIDENCE for entry in section.entries)
    return pattern, tuple(filter(None, (_mention(entry.text) for entry in evidence)))


def _mention(line: str) -> Mention | None:
    item_id = next(reversed(_CITED.findall(line)), None)
    found = _MENTION.match(line)
    if found and len(days := possible_days(found["day"])) == 1:
        return Mention(
            days.pop(), found["project"], found["session_id"], line[found.end() :].strip(), item_id
        )
    return Mention(item_id=item_id) if item_id else None


def new_pattern(pattern: Pattern) -> str:
    """The text of a new pattern's file, with no evidence yet."""
    fields = {
        "id": pattern.pattern_id,
        "title": pattern.title or None,
        "status": pattern.status,
        "worth": pattern.worth,
    }
    fields |= {"first_seen": "", "last_seen": ""}
    rest = {"occurrences": 0, "projects": [], "tickets_created": [], "signature": pattern.signature or None}
    sections = [
        markdown.section_text("Description", [markdown.paragraph(pattern.description, _KNOWN)]),
        "### Evidence",
        markdown.section_text("Suggested Action", [markdown.paragraph(pattern.action, _KNOWN)]),
    ]
    return with_proposal(
        frontmatter.join(fields | rest, "\n\n".join(sections)), pattern.friction, pattern.lines
    )


def with_proposal(text: str, friction: str, lines: Sequence[str]) -> str:
    """Sets the kind of friction, and replaces the lines that are proposed for an instruction file."""
    bullets = [f"- {markdown.inert(line)}" for line in lines]
    text = frontmatter.updated(text, {"friction": friction or None})
    return _with_lines(text, "Proposed Lines", bullets, lambda _: True)


def with_evidence(text: str, added: Sequence[Mention], dropped: Collection[str] = ()) -> str:
    """Adds the lines of evidence that the file lacks, and removes those of the `dropped` item ids."""
    cited = set(_CITED.findall(text))
    lines = [
        f"- {new.line}" + f" <!-- {new.item_id} -->" * bool(new.item_id)
        for new in added
        if (new.item_id not in cited if new.item_id else new.line not in text)
    ]
    if not lines and not dropped:
        return text
    return _with_lines(
        text, "Evidence", lines, lambda entry: any(i in dropped for i in _CITED.findall(entry))
    )


def with_section(text: str, heading: str, bullets: Sequence[str]) -> str:
    """Replaces our bullets under a heading, and removes the heading if nothing is left under it."""
    if not bullets and _KEPT_CURRENT not in text:
        return text
    lines = [f"- {bullet} {_KEPT_CURRENT}" for bullet in bullets]
    return _with_lines(text, heading, lines, lambda entry: _KEPT_CURRENT in entry)


def with_remark(text: str, heading: str, bullet: str) -> str:
    """Adds a bullet under a heading."""
    return _with_lines(text, heading, [f"- {markdown.inert(bullet)}"], lambda _: False)


def with_paragraph(text: str, heading: str, paragraph: str) -> str:
    """Replaces all that is under a heading with one paragraph."""
    emptied = _with_lines(text, heading, ["", markdown.paragraph(paragraph, _KNOWN)], lambda _: True)
    return re.sub(rf"(?mi)^(#+ {heading}\n)\n+", r"\1", emptied)


def _with_lines(text: str, heading: str, added: list[str], is_dropped: Callable[[str], bool]) -> str:
    """Drops entries from a section and appends lines to it. A missing section is added at the end."""
    body = frontmatter.split(text).body
    sections = markdown.sections(body, _KNOWN)
    section = next((section for section in sections if section.name == heading.lower()), None)
    if section is None:
        return "\n".join([text.rstrip(), "", f"### {heading}", *added, ""]) if added else text
    start = 1 + sum(len(earlier.lines) for earlier in sections[: sections.index(section)])
    dropped = {n for e in section.entries if is_dropped(e.text) for n in range(e.first_line, e.last_line + 1)}
    if not added and not dropped:
        return text
    kept = "\n".join(
        line for number, line in enumerate(section.lines, start) if number not in dropped
    ).rstrip()
    is_empty = not added and "\n" not in kept and section.name != _EVIDENCE
    section.lines = [] if is_empty else [kept, *added, ""]
    return text.removesuffix(body) + "\n".join(line for s in sections for line in s.lines).rstrip() + "\n"
