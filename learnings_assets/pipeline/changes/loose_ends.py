"""Closes the loose ends that are no work or plainly done, and notes the commits that may have done others."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from msgspec import Struct, convert

from learnings_assets.domain.changes.attribution import Look
from learnings_assets.domain.changes.followups import WATCHED_DAYS, LaterCommits, LooseEnd, finding_on_landing
from learnings_assets.domain.changes.records import LaterCommit
from learnings_assets.domain.changes.steps import is_step
from learnings_assets.domain.ledger import Followup, Settlement
from learnings_assets.home.home import Home
from learnings_assets.warehouse.database import Row


class OpenItem(Struct):
    """A loose end, with what was last seen of it."""

    loose_end: LooseEnd
    later: tuple[LaterCommit, ...] | None  # None until a checkout has been looked at
    finding: str | None
    commit: str | None


def close_what_is_no_work(home: Home) -> dict[str, list[OpenItem]]:
    """Set steps and scripted sessions' leavings aside. Return the loose ends to watch, by project."""
    with home.database.tables() as tables:
        closed = tables.select(Settlement, "changes/select_scripted_items")
        items = tables.select(OpenItem, "changes/select_open_items")
    scripted, watched = {entry.item_id for entry in closed}, defaultdict(list)
    for item in (item for item in items if item.loose_end.item_id not in scripted):
        end = item.loose_end
        if end.kind == "incomplete" and is_step(end.text):
            closed.append(Settlement(end.item_id, "step", end.day))
        elif item.later is None or (home.clock.today - end.day).days <= WATCHED_DAYS:
            watched[end.project].append(item)
    home.ledger.record(closed)
    return dict(watched)


def settle_loose_ends(
    home: Home, watched: Mapping[str, Sequence[OpenItem]], looks: Mapping[str, Look]
) -> None:
    """Compare the loose ends with what has landed since, in each project that has a checkout."""
    if not (projects := [project for project in watched if project in looks and looks[project].history.tips]):
        return
    with home.database.tables() as tables:
        ids = sorted({item.loose_end.session_id for project in projects for item in watched[project]})
        landed = {row["session_id"]: row for row in tables.rows("changes/select_landed_work", ids=ids)}
    for project in projects:
        with home.report.attempt(f"settle the loose ends of {project}"):
            index, entries = LaterCommits(looks[project]), []
            for item in watched[project]:
                for entry in _news(item, index, landed.get(item.loose_end.session_id, {})):
                    entries.append(entry)
                    if isinstance(entry, Settlement) and entry.finding == "done":
                        home.report.note_settled(project, item.loose_end.text, entry.commit)
            home.ledger.record(entries)


def _news(item: OpenItem, index: LaterCommits, landed: Row) -> Iterator[Followup | Settlement]:
    end = item.loose_end
    later, found = index.compare(end, landed.get("hashes", ()))
    if end.is_in_hand and (not found or found.finding != "done") and landed.get("last_landing"):
        landing, finding = convert(landed["last_landing"], LaterCommit), finding_on_landing(end)
        if landing.day >= end.day and (finding == "done" or not found):
            found = Settlement(end.item_id, finding, landing.day, landing.hash, landing.subject)
    if found and found.finding == "done":
        yield found
        return
    earlier = {commit.hash for commit in item.later or ()}
    # An older checkout, on another machine, has nothing to add.
    newest = max((commit.day for commit in item.later or ()), default=end.day)
    is_new = any(commit.hash not in earlier and commit.day >= newest for commit in later)
    if is_new or item.later is None:
        yield Followup(end.item_id, later)
    if found and (not item.finding or (is_new and found.commit not in (*earlier, item.commit))):
        yield found
