"""`learnings status`."""

from collections.abc import Iterator

from learnings_assets.cli.console import AsJson, say, say_json, say_wrapped
from learnings_assets.domain.patterns import Outcome
from learnings_assets.domain.text.strings import dollars, one_line, plural, shortlist
from learnings_assets.home.home import open_home
from learnings_assets.services import status as pipeline_status
from learnings_assets.warehouse.database import Row

_REST = "; `learnings status --json` lists all."


def status(as_json: AsJson = False) -> None:
    """Say what is built, pending, late or broken, and what to do about it."""
    found = pipeline_status.status(open_home())
    if as_json:
        say_json(found)
        return
    for label, text in _summary_rows(found):
        say(f"{label:<10}{text}")
    needs = list(_attention_lines(found))
    say_wrapped("", *(needs or ["Everything is up to date."]))


def _summary_rows(found: Row) -> Iterator[tuple[str, str]]:
    counts = found["counts"]
    role = "the nightly host" if found["machine"] == found["host"] else f"the nightly host is {found['host']}"
    span = f", {counts['first_day']} to {counts['last_day']}" if counts["first_day"] else ""
    watched = counts["observations"]
    yield "Home", found["home"]
    yield "Machine", f"{found['machine']} ({role}), {found['timezone']}, {found['analyst']} analyst"
    yield "Remote", found["remote"] or "none"
    yield "Sessions", f"{counts['sessions']:,} in {plural(counts['projects'], 'project')}{span}"
    yield "Items", f"{counts['items']:,}, of which {counts['open_items']:,} open"
    yield "Patterns", f"{counts['patterns']:,}" + (f", and {watched:,} more being watched" if watched else "")
    yield "Rollups", f"{counts['rollups']:,}, of which {counts['rollups_sealed']:,} sealed"
    new = found["new_tickets"]
    kept = f", of which {new['open']:,} open; {new['kept'] / new['filed']:.0%} kept" if new["filed"] else ""
    yield "Tickets", f"{new['filed']:,} filed{kept}"
    if notes := counts["tickets_filed"] - new["filed"]:
        yield "", plural(notes, "note or reopening", "notes and reopenings")
    for held in found["held_tickets"]:
        why = f"waiting: {held['reason']}" if held["reason"] else "in review: `learnings review`"
        yield "", f"{held['count']:,} {why}"
    yield from _spending_rows(found)


def _spending_rows(found: Row) -> Iterator[tuple[str, str]]:
    machines = found["spending"]
    if not machines and found["analyst"] == "offline":
        return

    def totals(rows: list[Row]) -> str:
        today, month, total = (
            dollars(sum(r[f"{n}_usd"] for r in rows)) for n in ("today", "last_30_days", "total")
        )
        calls, sent, received = (
            sum(r[n] for r in rows) for n in ("call_count", "input_tokens", "output_tokens")
        )
        used = f"{plural(calls, 'call')}, {sent:,} tokens in, {received:,} out"
        return f"{today} today, {month} in 30 days, {total} in all ({used})"

    yield "Budget", f"{dollars(found['daily_budget_usd'])} a day on this machine"
    yield "Spent", totals(machines)
    if [row["machine"] for row in machines] not in ([], [found["machine"]]):
        yield from (("", f"{row['machine']}: {totals([row])}") for row in machines)
    for number, row in enumerate(found["rejections"]):
        yield "" if number else "Rejected", f"{row['count']:,} × {row['reason']}"


def _attention_lines(found: Row) -> Iterator[str]:
    """Yield what is pending, late or broken, with the remedies."""
    sessions = found["pending_sessions"]
    waiting = [
        plural(count, noun) + state
        for count, noun, state in (
            (found["unread_transcript_count"], "transcript", " with new lines"),
            (len({row["session_id"] for row in sessions if not row["parked"]}), "session", " to summarize"),
            (len(found["unbuilt_partitions"]), "partition", " to build"),
        )
        if count
    ]
    if waiting:
        yield f"Pending: {', '.join(waiting)}. `learnings run` does that."
        yield from shortlist([f"  {reason}" for reason in found["left_undone"]], _REST)
    if backlog := found["backlog"]:
        end = (
            f"will be done about {backlog['done_on']}"
            if backlog["done_on"]
            else "grows, as new sessions take it all"
        )
        yield f"At this budget the backlog {end}. It needs about {dollars(backlog['cost_usd'])} more."
    if batched := sum(row["batched_count"] for row in found["spending"]):
        yield f"Batches hold {plural(batched, 'request')}, counted at their most until a run takes them in."
    parked = [
        f"Session {row['session_id']} is parked: {row['parked']}. "
        f"`learnings backfill --from {row['day']} --to {row['day']} --force` tries again."
        for row in sessions
        if row["parked"]
    ]
    yield from shortlist(parked, _REST)
    if span := found["unfinished_forced_days"]:
        yield f"A `backfill --force` has analysed {span[0]} to {span[1]} so far. Run it again to finish."
    if late := [row["period"] for row in found["late_periods"]]:
        yield f"Late data in {', '.join(shortlist(late, ''))}. `learnings restate --late` takes it in."
    unactioned = [
        f"Pattern {row['pattern_id']} needs a look: {one_line(row['title'], 120)}\n  {state_line(row)}"
        for row in found["unactioned_patterns"]
    ]
    yield from shortlist(unactioned, "; `learnings patterns` lists all.")
    for row in found["silent_machines"]:
        yield f"{row['machine']} is silent since {row['captured_through']}. Run `learnings doctor` there."
    for row in found["tickets_without_evidence"]:
        yield f"Ticket {row['ticket_id']} has lost its item. Restore its session file with git."
    yield from shortlist([f"{fault['path']}: {fault['message']}." for fault in found["faults"]], _REST)
    yield from shortlist([_transcript_fault(fault) for fault in found["transcript_faults"]], _REST)


def state_line(row: Row) -> str:
    """Return a sentence on a pattern's recurrence or its ticket, or "" if there is nothing to say."""
    if row["recurred_on"]:
        return f"It was resolved, and came back on {row['recurred_on']}."
    if row["outcome"]:
        outcome = Outcome(**row["outcome"])
        is_due = outcome.has_stopped and row["status"] != "resolved"
        return outcome.text + f" `learnings patterns resolve {row['pattern_id']}` ends it." * is_due
    if row["status"] != "pattern":
        return f"Ticket: {', '.join(row['tickets'])}" if row["tickets"] else ""
    if not (held := row["held"]):
        return "It has no ticket."
    state = "in review" if held["state"] == "review" else held["state"]
    return f"Its ticket {held['ticket_id']} is {state}: {held['reason']}."


def _transcript_fault(fault: Row) -> str:
    passed = [
        plural(count, f"record of the unknown type {name}", f"records of the unknown type {name}")
        for name, count in fault["unknown_record_types"].items()
    ]
    if fault["damaged_line_count"]:
        passed.insert(
            0, f"{plural(fault['damaged_line_count'], 'damaged line')} (first: {fault['first_damaged_line']})"
        )
    return f"{fault['transcript']}: passed over {', '.join(shortlist(passed, ''))}; the rest was read."
