"""Has some days' sessions summarized through Message Batches, waiting without the lock."""

import time
from collections import Counter
from datetime import date

from learnings_assets.analysts.claude.batches import Batches
from learnings_assets.analysts.claude.caller import TRIES_WHEN_BUSY
from learnings_assets.domain.errors import HaltedError
from learnings_assets.domain.periods import days_among
from learnings_assets.domain.text.strings import plural
from learnings_assets.home.home import Home
from learnings_assets.pipeline.plan import periods_between
from learnings_assets.pipeline.published import publish
from learnings_assets.pipeline.sessions.summarize import summarize_days
from learnings_assets.pipeline.transcripts import capture

LONGEST_PAUSE_SECONDS = 60


def summarize_in_batches(home: Home, first: date, last: date, is_forced: bool) -> bool:
    """Returns whether calls can go on. A session's parts build on each other, so each takes a batch."""
    awaited: set[str] | None = None  # by us: a nightly may take their results in between two looks
    losses = Counter[str]()
    pause = 1
    while True:
        with home.writing():
            caller = home.caller
            assert caller and caller.batches
            batches = caller.batches
            capture(home) if awaited is None else home.collect_batches()
            halts = [error for error in home.journal.setbacks if isinstance(error, HaltedError)]
            if halt := next(iter(halts), None) or _reason_to_stop(batches, losses):
                caller.stop(halt)  # the answers that did come are still written
            if awaited is None or not awaited <= batches.outstanding.keys():
                home.journal.forget_setbacks()  # this round meets again those that still hold
                if is_forced and awaited is None:
                    home.retry_parked()
                with home.tables() as tables:
                    days = days_among(periods_between(home, tables, first, last, is_forced))
                batches.is_gathering = True
                summarize_days(home, days, is_forced)
                with home.journal.attempt("submit a batch"):
                    batches.submit()
                home.note_setbacks()
                publish(home)
            if halt:
                home.journal.note("go on", halt)
        is_halted = any(isinstance(error, HaltedError) for error in home.journal.setbacks)
        if is_halted or not (awaited := set(batches.outstanding)):
            return not is_halted
        waiting = f"Waiting for a batch of {plural(len(awaited), 'request')}"
        home.journal.on_progress(f"{waiting}. It is safe to stop, and run this again", 0, 0)
        time.sleep(pause)
        pause = min(2 * pause, LONGEST_PAUSE_SECONDS)


def _reason_to_stop(batches: Batches, losses: Counter[str]) -> HaltedError | None:
    """What the API loses is free and parks nothing, so only this keeps it from being sent for ever."""
    for subject, response in batches.missed.items():
        losses[subject] += response.fault == "busy"
        if response.fault == "halt" or losses[subject] >= TRIES_WHEN_BUSY:
            return HaltedError(f"No more batches were sent: {response.error}. Run this again to go on.")
    return None
