"""Finds the turns that were discarded when a thread went on in a new file from an earlier point.

The records of a thread are numbered across its files. A `revert` event gives the number of its file's first
line, so the records of older files from that number on are no longer part of the thread.
"""

from collections.abc import Sequence

from msgspec.structs import replace

from learnings_assets.domain.sessions.copies import original_name
from learnings_assets.domain.sessions.events import Event
from learnings_assets.domain.sessions.session import Item, Session


def without_reverted(events: Sequence[Event]) -> Sequence[Event]:
    """Return the events without the discarded ones, and without the subagents that those started."""
    reverts = [event for event in events if event.kind == "revert"]
    if not reverts:
        return events
    reverts.sort(key=lambda revert: (revert.at, original_name(revert.transcript)))
    places = {original_name(revert.transcript): place for place, revert in enumerate(reverts)}

    def discarder(event: Event) -> Event | None:
        place = places.get(original_name(event.transcript), -1)
        number = event.line - 1 + (reverts[place].count if place >= 0 else 0)
        return next((revert for revert in reverts[place + 1 :] if revert.count <= number), None)

    discarded: set[int] = set()
    since: dict[str, int] = {}  # by revert, the time of the first event that it discards
    began: dict[str, int] = {}  # by a subagent's transcript
    for event in events:
        if event.kind in ("start", "title", "revert") and not event.subagent:
            continue
        if event.subagent:
            began.setdefault(event.transcript, event.at)
        elif revert := discarder(event):
            discarded.add(id(event))
            since.setdefault(revert.id, event.at)
    spans = [(since[revert.id], revert.at) for revert in reverts if revert.id in since]
    gone = {name for name, at in began.items() if any(first <= at < last for first, last in spans)}
    return [e for e in events if id(e) not in discarded and not (e.subagent and e.transcript in gone)]


def without_reverted_items(session: Session, events: Sequence[Event]) -> Session:
    """Return the session without the items that cite only discarded turns, unless a ticket carries them."""
    kept = without_reverted(events)
    if len(kept) == len(events):
        return session
    lines = [{(original_name(event.transcript), event.line) for event in some} for some in (events, kept)]
    gone = lines[0] - lines[1]

    def stands(item: Item) -> bool:
        cited = {(original_name(evidence.transcript), evidence.first_line) for evidence in item.evidence}
        return item.is_carried or not cited or not cited <= gone

    items = tuple(filter(stands, session.summary.items))
    return replace(session, summary=replace(session.summary, items=items))


def without_rereadings(events: Sequence[Event]) -> Sequence[Event]:
    """Return each record of a reverted thread once. Release 056e3ab gave some of them other ids."""
    files = {original_name(event.transcript) for event in events if event.kind == "revert"}
    if not files:
        return events
    first: dict[object, Event] = {}
    for event in events:
        name = original_name(event.transcript)
        is_hashed = name in files and event.kind in ("prompt", "reply", "usage", "compaction", "interrupt")
        first.setdefault((name, event.line, event.kind) if is_hashed else id(event), event)
    return list(first.values())
