"""Reads and writes the body of a summary. One reader serves our files, people's and other tools'."""

import re
from typing import get_args

from msgspec.structs import replace

from learnings_assets.domain.sessions import tags
from learnings_assets.domain.sessions.session import (
    QUOTE_LENGTH,
    DetailLabel,
    Evidence,
    Experience,
    Item,
    ItemKind,
    Summary,
)
from learnings_assets.domain.text import markdown
from learnings_assets.domain.text.markdown import Bullet, Section
from learnings_assets.domain.text.strings import one_line
from learnings_assets.domain.tickets.ids import listed_ids

BEGIN = "<!-- BEGIN_SESSION_SUMMARY -->"
END = "<!-- END_SESSION_SUMMARY -->"
BEGIN_PATTERN = r"<!-- *BEGIN_SESSION_SUMMARY *-->"
END_PATTERN = r"<!-- *END_SESSION_SUMMARY *-->"

HEADINGS: dict[ItemKind, str] = {
    "decision": "Decisions",
    "problem": "Problems",
    "discovery": "Discoveries",
    "incomplete": "Incomplete Work",
    "success": "Successes",
    "workflow": "Workflow",
}
_OPTIONAL = ("success", "workflow")
_SPELLINGS: dict[ItemKind, str] = {
    "decision": "decision, decisions, decisions made, key decisions",
    "problem": "problem, problems, problems encountered, issues, issues encountered",
    "discovery": "discovery, discoveries, key discoveries, learnings, findings",
    "incomplete": "incomplete, incomplete work, unfinished work, remaining work",
    "success": "success, successes, what worked",
    "workflow": "workflow, workflow suggestions",
}
_KINDS = {name: kind for kind, names in _SPELLINGS.items() for name in names.split(", ")}
_OVERVIEW = ("overview", "summary")
_TICKETS = ("ticket", "tickets")
_EXPERIENCE = "experience"
KNOWN = frozenset([*_KINDS, *_OVERVIEW, *_TICKETS, _EXPERIENCE])

_ID = re.compile(r"\s{0,8}<!-- (itm-[0-9a-f]+) -->")
_CHECKBOX = re.compile(r"\[([ xX])\] ")
_DETAIL = re.compile(rf"\**({'|'.join(get_args(DetailLabel))}|status)\**:\** *(.+)", re.I)
_ARC = re.compile(r"\**(goal|strategy|outcome|steps)\**:\** *(.*)", re.I)
_HOW_FIXED = re.compile(r"(?:resolved|fixed|solved)(?: (?:via|by|with|through)\b| *[:,—–-]+) *(.+)", re.I)


def read_summary(body: str, source: str, first_line: int = 1) -> Summary:
    """Parse a summary. Each item's evidence is its own lines in `source`, where `body` is at `first_line`."""
    overview: list[str] = []
    tickets: list[str] = []
    items: list[Item] = []
    experience = None
    for section in markdown.sections(body, KNOWN, first_line, reads_compounds=True):
        if section.name in _OVERVIEW:
            overview += markdown.prose(e for e in section.entries if e.text != markdown.NONE)
        elif section.name in _TICKETS:
            tickets += [found for entry in _statements(section) for found in listed_ids(entry.text)]
        elif section.name == _EXPERIENCE:
            experience = _experience(section)
        elif kind := _KINDS.get(section.name):
            items += [_item(kind, entry, source) for entry in _statements(section)]
    stated = tuple(item for item in items if item.text)
    return Summary(" ".join(overview), stated, tuple(dict.fromkeys(tickets)), experience)


def _experience(section: Section) -> Experience | None:
    said = {found[1].lower(): (found[2], e) for e in section.entries if (found := _ARC.fullmatch(e.text))}
    steps = tuple(map(markdown.plain, said.pop("steps")[1].children)) if "steps" in said else ()
    told = {name: markdown.plain(text) for name, (text, _) in said.items()}
    return Experience(**told, steps=steps) if told or steps else None


def other_sections(body: str) -> list[str]:
    """Return the sections that `read_summary` ignores, as written."""
    others = (s for s in markdown.sections(body, KNOWN, reads_compounds=True) if s.name not in KNOWN)
    return [text for section in others if (text := "\n".join(section.lines).strip())]


def _statements(section: Section) -> list[Bullet]:
    """Return a section's entries, without lead-ins, comments and those that only say "none"."""

    def is_statement(entry: Bullet) -> bool:
        is_lead_in = not entry.is_bullet and entry.text.rstrip("*_").endswith(":")
        is_comment = entry.text.startswith("<!--") and entry.text.endswith("-->")
        return bool(_ID.search(entry.text)) or not (
            is_lead_in or is_comment or markdown.says_none(entry.text)
        )

    return list(filter(is_statement, section.entries))


def _item(kind: ItemKind, entry: Bullet, source: str) -> Item:
    text, item_id, is_ticked = entry.text, "", False
    if marks := list(_ID.finditer(text)):
        text, item_id = text[: marks[-1].start()] + text[marks[-1].end() :], marks[-1][1]
    elif box := _CHECKBOX.match(text):
        text, is_ticked = text[box.end() :], box[1] != " "
    evidence = Evidence(source, entry.first_line, entry.last_line, one_line(text, QUOTE_LENGTH))
    item = Item("success" if is_ticked and kind == "incomplete" else kind, "", (evidence,), is_stated=True)

    details: list[tuple[str, str]] = []
    remarks = []
    for child in entry.children:
        if detail := _DETAIL.fullmatch(child):
            details.append((detail[1].capitalize(), markdown.plain(detail[2])))
        else:
            remarks.append(child)
    if kind == "decision":
        text, said = tags.take_tag(text, tags.DECIDER)
        item = replace(item, author="user" if tags.is_human(said) else "agent")
    elif kind == "problem":
        text, friction = tags.take_friction(text)
        text, said = tags.take_tag(text, tags.STATUS)
        if how := _HOW_FIXED.fullmatch(said):
            details.append(("Fix", how[1]))
        elif " " in said:
            details.append(("Status", said))
        said = said or dict(details).get("Status", "resolved" if is_ticked else "")
        item = replace(item, is_resolved=tags.is_resolved(said), topic=friction)
    text = markdown.plain("; ".join([text.removesuffix(":") if remarks else text, *remarks]))
    return replace(item, text=text, details=tuple(details), item_id=item_id)


def tagged(item: Item) -> str:
    """Return an item's text as Markdown, followed by its tag, such as `(human)`."""
    text = markdown.inert(item.text)
    if item.kind == "decision":
        return f"{text} ({'human' if item.author == 'user' else 'auto'})"
    if item.kind == "problem" and item.is_resolved is not None:
        return f"{text} ({'resolved' if item.is_resolved else 'unresolved'})"
    return text


def write_summary(summary: Summary, others: list[str]) -> str:
    """Return a summary as Markdown between its markers, keeping the sections in `others` as written."""
    overview = [markdown.paragraph(summary.overview, KNOWN)] if summary.overview else []
    parts = [
        markdown.section_text("Ticket(s)", [f"- {markdown.inert(ticket)}" for ticket in summary.tickets]),
        markdown.section_text("Overview", overview),
    ]
    if arc := summary.experience:
        told = {"Goal": arc.goal, "Strategy": arc.strategy, "Outcome": arc.outcome}
        lines = [f"- {label}: {markdown.inert(text)}" for label, text in told.items()]
        steps = [f"  {number}. {markdown.inert(step)}" for number, step in enumerate(arc.steps, 1)]
        parts.append(markdown.section_text("Experience", lines + (["- Steps:", *steps] if steps else [])))
    for kind, heading in HEADINGS.items():
        lines = []
        for item in summary.items:
            if item.kind == kind:
                lines.append(f"- {tagged(item)} <!-- {item.item_id} -->")
                lines += [f"  - {label}: {markdown.inert(text)}" for label, text in item.details]
        if lines or kind not in _OPTIONAL:
            parts.append(markdown.section_text(heading, lines))
    # A section without a heading would be read as the end of ours.
    before = [other for other in others if not other.startswith("#")]
    return "\n\n".join([BEGIN, *before, *parts, *(o for o in others if o not in before), END])
