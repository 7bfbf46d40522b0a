"""Checks memory against this machine's checkouts, and records which entries name what is gone.

A file or a name is gone if the default branch had it when the entry's work was done, and has it no more.
So what was never there, such as another program's file, makes nothing stale.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date, datetime, time, tzinfo
from pathlib import Path

import msgspec
from msgspec import Struct

from learnings_assets.domain.areas import names_in, paths_in
from learnings_assets.domain.ledger import Naming, Reassessment
from learnings_assets.domain.memory import STALE, MemoryEntry
from learnings_assets.domain.periods import DAY
from learnings_assets.domain.text.strings import fingerprint
from learnings_assets.files import write_atomically
from learnings_assets.git import GitError
from learnings_assets.home.home import Home
from learnings_assets.pipeline.changes.checkouts import checkouts_of
from learnings_assets.pipeline.memory.entries import all_entries
from learnings_assets.repositories.contents import commit_at, committed_at, present
from learnings_assets.repositories.log import read_history

_FILE = "memory/.checked.json"


class _Checked(Struct):
    """What was found in a project's checkout, so that git is not asked twice."""

    inputs: str = ""
    had: dict[str, bool] = {}  # whether a path or name was there, by the day and itself


def check_entries(home: Home) -> None:
    """Record each entry that has become stale, or is no longer."""
    settings, file = home.settings, home.paths.folder / _FILE
    checked: dict[str, _Checked] = {}
    with suppress(OSError, msgspec.DecodeError):
        checked = msgspec.json.decode(file.read_bytes(), type=dict[str, _Checked])
    with home.writing():
        with home.database.tables() as tables:
            namings = tables.select(Naming, "transcripts/select_namings")
            if not settings.checkouts and not any(naming.is_repository for naming in namings):
                return
            standing = {
                one.item_id: one for one in tables.select(Reassessment, "memory/select_reassessments")
            }
            landed = {row["session_id"]: row["landed_on"] for row in tables.rows("memory/select_landings")}
            held = defaultdict(list)
            for entry in all_entries(settings, tables, home.clock.today):
                if entry.id.startswith("itm-") and (not entry.retired or entry.retired.startswith(STALE)):
                    held[entry.project].append(
                        (entry, max(entry.day, landed.get(entry.session_ids[-1], entry.day)))
                    )
        for project, entries in held.items():
            roots, known = checkouts_of(settings, project, namings), checked.setdefault(project, _Checked())
            try:
                found = list(_reassessments(roots, entries, known, settings.zone))
            except GitError as error:
                home.report.warnings.append(
                    f"The memory of {project} was not checked against its checkout: {error}."
                )
            else:
                home.ledger.record(one for one in found if _is_news(one, standing.get(one.item_id)))
        write_atomically(file, msgspec.json.encode(checked))


def _is_news(found: Reassessment, known: Reassessment | None) -> bool:
    if not known:
        return bool(found.reason)
    return bool(found.reason) != bool(known.reason) and found.committed_at > known.committed_at


def _reassessments(
    roots: Sequence[Path], entries: Sequence[tuple[MemoryEntry, date]], known: _Checked, zone: tzinfo
) -> Iterator[Reassessment]:
    """Yield what the newest checkout says of each entry, given with the day on which its work landed."""
    tips = [(committed_at(root, tip), root, tip) for root in roots for tip in read_history(root, 2**32).tips]
    named = {entry.id: (paths_in(entry.full_text), names_in(entry.full_text)) for entry, _ in entries}
    if not tips or known.inputs == (inputs := fingerprint(max(tips), named, [day for _, day in entries])):
        return
    at, root, tip = max(tips)
    there = present(root, tip, *({word for pair in named.values() for word in pair[side]} for side in (0, 1)))
    for entry, day in entries:
        missing = [word for words in named[entry.id] for word in words if word not in there]
        ended = int(datetime.combine(day + DAY, time(), zone).timestamp())
        if ended <= at and any(f"{day} {word}" not in known.had for word in missing):
            base = commit_at(root, tip, ended)
            had = present(root, base, *named[entry.id]) if base else set()
            known.had |= {f"{day} {word}": word in had for word in missing}
        gone = [word for word in missing if known.had.get(f"{day} {word}")]
        reason = f"`{gone[0]}` is gone" if gone else ""
        yield from (Reassessment(name, reason, at) for name in entry.source_ids)
    known.inputs = inputs
