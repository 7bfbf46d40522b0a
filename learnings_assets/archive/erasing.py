"""Removes a forgotten session's text from archive files. Doing any of it twice changes nothing more."""

import re
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec.structs import replace

from learnings_assets import frontmatter
from learnings_assets.archive.ledger import parse_ledger
from learnings_assets.archive.patterns import with_paragraph, with_proposal
from learnings_assets.archive.rollups import parse_rollup, render_rollup
from learnings_assets.domain.errors import MalformedError
from learnings_assets.domain.forgetting import REMARK, TITLE
from learnings_assets.domain.ledger import AnyEntry, Tombstone
from learnings_assets.domain.patterns import Group
from learnings_assets.domain.periods import Period
from learnings_assets.domain.rollups import Counts, Narrative, Rollup
from learnings_assets.domain.text.markdown import inert
from learnings_assets.domain.tickets.wording import signature
from learnings_assets.files import decode

BLANK = "forgotten"  # in place of a rollup's hashes, so that it is due
_SIGNATURE = re.escape(signature("ID")).replace("ID", r"(\S+)")
# A ticket from its title, or a note from its time, with the signature if that has not been edited away.
_TIME = r"\*\*\d{4}-\d\d-\d\dT[\d:]{8}Z\*\*"
_PART = re.compile(rf"(?ms)^(# [^\n]*|{_TIME})\n(.*?)(?:{_SIGNATURE}|(?=^## Notes$|^{_TIME}$)|\Z)")


def read_tombstones(archive: Path) -> list[Tombstone]:
    return [
        entry
        for file in sorted(archive.glob("ledger/*/*/*-tombstones.jsonl"))
        for _, entry in parse_ledger(file.read_text("utf-8", "replace"))[0]
        if isinstance(entry, Tombstone)
    ]


def erased_ledger(content: bytes, ids: re.Pattern[str], change: Callable[[AnyEntry], AnyEntry]) -> bytes:
    """Applies `change` to the entries whose lines hold one of the `ids`, and drops such a line if damaged."""
    lines = []
    for line in content.split(b"\n"):
        if not ids.search(text := line.decode(errors="replace")):
            lines.append(line)
            continue
        for _, entry in parse_ledger(text)[0]:
            is_kept = (erased := change(entry)) == entry and b"\0" not in line
            lines.append(line if is_kept else msgspec.json.encode(erased))
    return b"\n".join(lines)


def revision_files(archive: Path, period: Period) -> dict[int, Path]:
    """A period's rollup files, by revision."""
    return {
        int(found[1] or 1): file
        for file in (archive / "rollups" / period.level).glob(f"{period.name}.*")
        if (found := re.fullmatch(rf"{period.name}(?:\.r(\d{{1,6}}))?\.md", file.name))
    }


def blanked_rollup(content: bytes, path: str, period: Period, revision: int) -> str:
    """A rollup with only its counts left, since its sentences cannot be traced to sessions."""
    rollup = Rollup(period, revision, Counts(), (), Narrative(), inputs=BLANK)
    with suppress(MalformedError):
        rollup = parse_rollup(decode(content), path)
    inputs = rollup.inputs and BLANK  # another tool's has none, which makes it sealed
    if rollup.contents == BLANK and rollup.narrative == Narrative((REMARK,)) and not rollup.change_lines:
        return decode(content)  # an earlier version's form of it is what its seal holds
    return render_rollup(
        replace(
            rollup,
            projects=(),
            narrative=Narrative((REMARK,)),
            change_lines=(),
            told_from="",
            inputs=inputs,
            contents=BLANK,
        )
    )


def without_evidence(text: str, session_ids: Collection[str]) -> str:
    """Removes these sessions' lines of evidence from a pattern's file, even one that cannot be parsed."""
    names = "|".join(re.escape(spelling) for name in session_ids for spelling in (name, inert(name)))
    return re.sub(rf"(?m)^.* session (?:{names}):.*\n?(?:[ \t]+[^\s*+-].*\n?)*", "", text)


def reworded_pattern(text: str, wording: Group) -> str:
    """Replaces all of a pattern's own wording."""
    if frontmatter.split(text).text("signature"):
        text = frontmatter.updated(text, {"signature": wording.signature or None})
    document = frontmatter.split(text)
    text = frontmatter.updated(text, {"title": wording.title or None})
    text = with_proposal(text, document.text("friction") or "", wording.lines)
    text = with_paragraph(text, "Description", wording.description)
    return with_paragraph(text, "Suggested Action", wording.action)


def erased_ticket(
    text: str, session_ids: Collection[str], ticket_ids: Collection[str], is_retitled: bool
) -> str:
    """Blanks each part of a ticket's file that is one of these tickets or cites one of these sessions.

    A part is the ticket itself or a note. Its signature stays.
    """
    citations = [f", session {inert(name)}, " for name in session_ids]

    def erased(part: re.Match[str]) -> str:
        head, body, ticket_id = part.groups()
        if ticket_id not in ticket_ids and not any(citation in body for citation in citations):
            return part[0]
        head = f"# {TITLE}" if is_retitled and head.startswith("#") else head
        return f"{head}\n\n{REMARK}\n\n{signature(ticket_id) if ticket_id else ''}"

    return _PART.sub(erased, text)
