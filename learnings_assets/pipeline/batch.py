"""Has some days' sessions summarized through Message Batches, waiting without the lock."""

import time
from datetime import date

from learnings_assets.domain.errors import HaltedError
from learnings_assets.domain.periods import days_among
from learnings_assets.domain.text import plural
from learnings_assets.pipeline.capture import capture
from learnings_assets.pipeline.home import Home
from learnings_assets.pipeline.plan import periods_between
from learnings_assets.pipeline.publish import publish
from learnings_assets.pipeline.summarize import summarize_days

LONGEST_PAUSE_SECONDS = 60


def summarize_in_batches(home: Home, first: date, last: date, is_forced: bool) -> bool:
    """Returns whether calls can go on. A session's parts build on each other, so each takes a batch."""
    capture(home)
    pause, is_first = 1, True
    while True:
        with home.writing():
            batches = home.caller.batches if home.caller else None
            assert batches
            count = len(batches.outstanding)
            home.collect_batches()
            if is_first or len(batches.outstanding) < count:
                home.journal.forget_setbacks()  # this round meets again those that still hold
                if is_forced and is_first:
                    home.retry_parked()
                with home.tables() as tables:
                    days = days_among(periods_between(home, tables, first, last, is_forced))
                batches.is_gathering = True
                summarize_days(home, days, is_forced)
                with home.journal.attempt("submit a batch"):
                    batches.submit()
                publish(home)
        is_halted = any(isinstance(error, HaltedError) for error in home.journal.setbacks)
        if is_halted or not batches.outstanding:
            return not is_halted
        waiting = plural(len(batches.outstanding), "request")
        home.journal.on_progress(
            f"Waiting for a batch of {waiting}. It is safe to stop, and run this again", 0, 0
        )
        time.sleep(pause)
        pause, is_first = min(2 * pause, LONGEST_PAUSE_SECONDS), False
