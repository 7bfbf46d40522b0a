"""Reads and writes rollup files. A sealed one never changes: a correction is the next revision."""

import re
from collections import defaultdict
from pathlib import Path, PurePosixPath

import msgspec
from msgspec.structs import asdict

from learnings_assets import frontmatter
from learnings_assets.domain.errors import LearningsError, MalformedError, UsageError
from learnings_assets.domain.periods import LEVELS, Period
from learnings_assets.domain.rollups import Counts, Narrative, Rollup
from learnings_assets.domain.sessions.activity import Activity
from learnings_assets.domain.text import markdown
from learnings_assets.domain.text.strings import printable
from learnings_assets.files import decode, write_atomically

MAX_OPEN_ITEMS = 20
_SUMMARY, _OUTCOMES, _DECISIONS, *_ = _KNOWN = (
    "summary",
    "key outcomes",
    "decisions made",
    "open items",
    "patterns",
)
_FIELDS = {
    "sessions": "session_count",
    "items": "item_count",
    "prompts": "prompt_count",
    "tool_calls": "tool_call_count",
    "output_tokens": "output_tokens",
}


class SealedError(LearningsError):
    """A sealed rollup would have been overwritten."""

    pass


def rollup_path(period: Period, revision: int) -> str:
    return f"rollups/{period.level}/{period.name}{f'.r{revision}' if revision > 1 else ''}.md"


def parse_rollup(text: str, path: str) -> Rollup:
    """Parses a rollup file, except for its open items and patterns. Another tool's has no `inputs`."""
    document = frontmatter.split(printable(text))
    name, numbered = re.sub(r"\.r\d+$", "", PurePosixPath(path).stem), re.search(r"\.r(\d{1,6})\.md$", path)
    revision = int(numbered[1]) if numbered else 1
    try:
        period = Period.parse(name)
    except UsageError:
        raise MalformedError(
            "its name is not a period such as 2026-03-02, 2026-W10, 2026-03 or 2026"
        ) from None
    if path != rollup_path(period, revision):
        raise MalformedError(f"a rollup of {period.name} belongs at {rollup_path(period, 1)}")
    if not document.fields:
        raise MalformedError("it has no frontmatter")
    entries = {section.name: section.entries for section in markdown.sections(document.body, _KNOWN)}
    outcomes, decisions = (
        tuple(markdown.prose(entry for entry in entries.get(name, []) if entry.is_bullet))
        for name in (_OUTCOMES, _DECISIONS)
    )
    change_count = (document.number("change_lines") or 0) if document.text("inputs") else 0
    return Rollup(
        period,
        revision,
        Counts(**{count: document.number(name) or 0 for name, count in _FIELDS.items()}),
        tuple(document.texts("projects")),
        Narrative(tuple(markdown.prose(entries.get(_SUMMARY, []))), outcomes[change_count:], decisions),
        analyst=document.text("analyst") or "",
        inputs=document.text("inputs") or "",
        contents=document.text("contents") or "",
        sealed_at=document.moment("sealed_at"),
        activity=_activity(document.fields.get("activity")),
        change_lines=outcomes[:change_count],
        told_from=document.text("told_from") or "",
    )


def _activity(written: object) -> Activity | None:
    try:
        return msgspec.convert(written, Activity, strict=False)
    except msgspec.ValidationError:  # another tool's field of that name
        return None


def render_rollup(rollup: Rollup) -> str:
    """The text of a rollup's file."""

    def bullets(lines: tuple[str, ...]) -> list[str]:
        return [f"- {markdown.inert(line)}" for line in lines]

    fields = {
        "level": rollup.period.level,
        "date": rollup.period.start,
        "period": rollup.period.name,
        "projects": list(rollup.projects),
        **{name: getattr(rollup.counts, count) for name, count in _FIELDS.items()},
        "activity": rollup.activity and asdict(rollup.activity),
        "patterns_active": [pattern_id for pattern_id, _ in rollup.patterns],
        "revision": rollup.revision,
        "sealed_at": frontmatter.timestamp(rollup.sealed_at),
        "analyst": rollup.analyst,
        "inputs": rollup.inputs,
        "contents": rollup.contents,
        "told_from": rollup.told_from or None,
        "change_lines": len(rollup.change_lines) or None,
    }
    open_items = bullets(rollup.open_items[:MAX_OPEN_ITEMS])
    if (more := len(rollup.open_items) - MAX_OPEN_ITEMS) > 0:
        open_items += ["", f"And {more} more."]
    summary = "\n\n".join(markdown.paragraph(text, _KNOWN) for text in rollup.narrative.summary)
    body = [
        f"# {rollup.period.title}",
        *[f"> Partial: {rollup.partial}."] * bool(rollup.partial),
        *_link_lines(rollup),
        markdown.section_text("Summary", [summary]),
        markdown.section_text("Key Outcomes", bullets(rollup.change_lines + rollup.narrative.outcomes)),
        markdown.section_text("Decisions Made", bullets(rollup.narrative.decisions)),
        markdown.section_text("Open Items", open_items),
        markdown.section_text(
            "Patterns", bullets(tuple(": ".join(pattern) for pattern in rollup.patterns if pattern[1]))
        ),
    ]
    return frontmatter.join(fields, "\n\n".join(body))


def _link_lines(rollup: Rollup) -> list[str]:
    """The paragraph that links to the periods above and below, if there are any."""
    level, linked = LEVELS.index(rollup.period.level), defaultdict(list)
    for period, path in rollup.links:
        label = "Part of" if LEVELS.index(period.level) > level else "Made from"
        linked[label].append(f"[{period.name}](../{path.removeprefix('rollups/')})")
    return [" ".join(f"{label} {', '.join(links)}." for label, links in linked.items())] if linked else []


def without_links(text: str) -> str:
    """A rollup's text with its links as plain names, for where the files beside it cannot be opened."""
    return re.sub(r"\[([\dW-]+)\]\(\.\./\w+/[\w.-]+\)", r"\1", text)


def read_rollup(archive: Path, path: str) -> Rollup:
    return parse_rollup(decode((archive / path).read_bytes()), path)


def write_rollup(archive: Path, rollup: Rollup) -> bool:
    """Writes a rollup, but never over a sealed one or another tool's. Returns whether it changed."""
    path = rollup_path(rollup.period, rollup.revision)
    if (archive / path).exists():
        existing = read_rollup(archive, path)
        if existing.sealed_at or not existing.inputs:
            raise SealedError(
                f"{path} is sealed. `learnings restate {rollup.period.name}` writes a new revision."
            )
    return write_atomically(archive / path, render_rollup(rollup))
