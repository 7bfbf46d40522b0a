"""Disowns the rules and decisions that an earlier release took from pasted text or a program's message."""

from collections import defaultdict

from learnings_assets.domain.ledger import Settlement
from learnings_assets.domain.sessions.typed import is_borrowed
from learnings_assets.files import write_atomically
from learnings_assets.home.home import Home
from learnings_assets.transcripts.digests.files import name_of, read_events

_DONE = "memory/.rules-checked"


def disown_false_rules(home: Home) -> None:
    """Look once at the digest behind each such item. Newer items are checked when they are made."""
    if (home.paths.folder / _DONE).exists():
        return
    by_session = defaultdict(list)
    with home.database.tables() as tables:
        for row in tables.rows("changes/select_unchecked_rules"):
            by_session[row["session_id"]].append(row)
    for session_id, rows in by_session.items():
        lines = {cited["first_line"] for row in rows for cited in row["evidence"]}
        events = [e for e, _ in read_events(home.paths.digests / name_of(session_id)) if e.line in lines]
        home.ledger.record(
            Settlement(row["item_id"], "scripted", row["day"])
            for row in rows
            if all(
                any(e.line == cited["first_line"] and is_borrowed(cited["quote"], e) for e in events)
                for cited in row["evidence"]
            )
        )
    write_atomically(home.paths.folder / _DONE, "")
