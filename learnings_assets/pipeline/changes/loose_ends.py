"""Closes the loose ends that are no work or plainly done, and notes the commits that may have done others."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from msgspec import Struct, convert
from msgspec.structs import replace

from learnings_assets.domain.changes.attribution import Look
from learnings_assets.domain.changes.followups import WATCHED_DAYS, LaterCommits, LooseEnd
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


def items_to_watch(home: Home) -> dict[str, list[OpenItem]]:
    """Set aside what scripted sessions have left, and return the loose ends to look at, by project."""
    with home.database.tables() as tables:
        scripted = tables.select(Settlement, "changes/select_scripted_items")
        items = tables.select(OpenItem, "changes/select_open_items")
    home.ledger.record(scripted)
    set_aside, watched = {entry.item_id for entry in scripted}, defaultdict(list)
    for item in (item for item in items if item.loose_end.item_id not in set_aside):
        if item.later is None or (home.clock.today - item.loose_end.day).days <= WATCHED_DAYS:
            watched[item.loose_end.project].append(item)
    return dict(watched)


def settle_loose_ends(
    home: Home, watched: Mapping[str, Sequence[OpenItem]], looks: Mapping[str, Look]
) -> None:
    """Close steps, and where a project has a checkout, compare the rest with what has landed since."""
    looks = {project: look for project, look in looks.items() if look.history.tips}
    landed: dict[str, Row] = {}
    if looks:
        ids = sorted({item.loose_end.session_id for project in looks for item in watched.get(project, ())})
        commits = (commit for look in looks.values() for commit in look.history.landed)
        with home.database.tables() as tables:
            landed = {row["session_id"]: row for row in tables.rows("changes/select_landed_work", ids=ids)}
            undone = [commit.hash for commit in commits if commit.is_reverted]
            reopened = tables.select(Settlement, "changes/select_done_items", hashes=undone) if undone else []
        home.ledger.record(reopened)
    for project, items in watched.items():
        with home.report.attempt(f"settle the loose ends of {project}"):
            index, entries = LaterCommits(looks[project]) if project in looks else None, []
            for item in items:
                for entry in _news(item, index, landed.get(item.loose_end.session_id, {})):
                    entries.append(entry)
                    if isinstance(entry, Settlement) and entry.finding == "done":
                        home.report.note_settled(project, item.loose_end.text, entry.commit)
            home.ledger.record(entries)


def _news(item: OpenItem, index: LaterCommits | None, landed: Row) -> Iterator[Followup | Settlement]:
    end = item.loose_end
    landing = convert(landed.get("last_landing"), LaterCommit | None)
    landing = landing if landing and landing.day >= end.day else None
    if end.kind == "incomplete" and is_step(end.text):
        landing = landing or LaterCommit("", "", end.day)
        yield Settlement(end.item_id, "step", landing.day, landing.hash, landing.subject)
        return
    if not index:
        return
    later, found = index.compare(end, landed.get("hashes", ()))
    if landing and all(commit.hash != landing.hash for commit in later):
        later = (
            *later,
            replace(landing, excerpt="With this, the work of the item's own session was merged."),
        )
    # Agents seldom tick off their last to-dos. What they do leave out, they say, and that is not in hand.
    if landing and end.is_in_hand and not (found and found.finding == "done"):
        found = Settlement(end.item_id, "done", landing.day, landing.hash, landing.subject)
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
