"""`backfill --batch`: runs the backfill in rounds, and waits for each round's batch without the lock."""

import time
from collections import Counter
from collections.abc import Callable

from learnings_assets.analysts.claude.batches import Batches
from learnings_assets.analysts.claude.caller import TRIES_WHEN_BUSY
from learnings_assets.domain.errors import HaltedError
from learnings_assets.domain.text.strings import plural
from learnings_assets.home.home import Home

LONGEST_PAUSE_SECONDS = 60


def run_in_rounds(home: Home, is_forced: bool, run_round: Callable[[], object]) -> None:
    """Run a round whenever a batch has ended. Each part of a session takes a round of its own."""
    awaited: set[str] | None = None  # by us: a nightly may take their results in between two looks
    losses = Counter[str]()
    pause = 1
    while True:
        with home.writing():
            caller = home.model.caller()
            assert caller and caller.batches
            batches = caller.batches
            home.model.collect_batches()
            if halt := home.report.halt or _reason_to_stop(batches, losses):
                caller.stop(halt)  # the answers that did come are still written
            if awaited is None or not awaited <= batches.outstanding.keys():
                home.report.forget_setbacks()  # this round meets again those that still hold
                if halt:
                    home.report.note("go on", halt)
                if is_forced and awaited is None:
                    home.model.retry_parked()
                run_round()
        if home.report.halt or not (awaited := set(batches.outstanding)):
            return
        waiting = f"Waiting for a batch of {plural(len(awaited), 'request')}"
        home.report.on_progress(f"{waiting}. It is safe to stop, and run this again", 0, 0)
        time.sleep(pause)
        pause = min(2 * pause, LONGEST_PAUSE_SECONDS)


def _reason_to_stop(batches: Batches, losses: Counter[str]) -> HaltedError | None:
    """Return why no more batches should be sent. A request that the API loses is never parked."""
    for subject, response in batches.missed.items():
        losses[subject] += response.fault == "busy"
        if response.fault == "halt" or losses[subject] >= TRIES_WHEN_BUSY:
            return HaltedError(f"No more batches were sent: {response.error}. Run this again to go on.")
    return None
