"""Tracks whether the timer, which fires every hour, still has the day's round of work to do."""

from contextlib import suppress
from datetime import datetime, time

from learnings_assets.domain.periods import DAY
from learnings_assets.files import write_atomically
from learnings_assets.home.clock import Clock
from learnings_assets.home.home import Home
from learnings_assets.services.catch_up import WORKER_FAULT
from learnings_assets.settings import Settings

TRIES = 3
LAST_ROUND = "daily.txt"


def _due_round(settings: Settings, clock: Clock) -> str:
    """Return the name of the latest round that is due: its day, and this machine's role.

    The host is due at the nightly time. Other machines are due at midnight, so that the host finds their
    heartbeats and can seal yesterday.
    """
    due = datetime.combine(clock.today, settings.nightly_time if settings.is_host else time(), settings.zone)
    day = clock.today if due <= clock.now() else clock.today - DAY
    return f"{day}/{'host' if settings.is_host else 'other'}"


def begin_try(home: Home) -> str | None:
    """Count a try at the round that is due, and return its name, or None if it is done or given up."""
    name, tries = _due_round(home.settings, home.clock), 0
    with suppress(OSError, ValueError):
        last, count = (home.paths.folder / LAST_ROUND).read_text().split()
        tries = int(count) if last == name else 0
    if tries >= TRIES:
        return None
    write_atomically(home.paths.folder / LAST_ROUND, f"{name} {tries + 1}\n")
    return name


def finish_round(home: Home, name: str) -> None:
    """Record a round as done, so that it is not tried again."""
    write_atomically(home.paths.folder / LAST_ROUND, f"{name} {TRIES}\n")
    (home.paths.folder / WORKER_FAULT).unlink(missing_ok=True)  # what a worker left has now been done
