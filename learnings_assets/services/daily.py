"""Whether the timer, which fires every hour, has today's work still to do."""

from contextlib import suppress
from datetime import datetime, time

from learnings_assets.domain.periods import DAY
from learnings_assets.files import write_atomically
from learnings_assets.home.home import Home
from learnings_assets.services.catch_up import WORKER_FAULT

TRIES = 3
LAST_ROUND = "daily.txt"


def _round(home: Home) -> str:
    """Other machines are due at midnight, so that the host finds their heartbeats and can seal yesterday."""
    settings = home.settings
    due = datetime.combine(
        home.clock.today, settings.nightly_time if settings.is_host else time(), settings.zone
    )
    day = home.clock.today if due <= home.clock.now() else home.clock.today - DAY
    return f"{day}/{'host' if settings.is_host else 'other'}"


def begin_try(home: Home) -> str | None:
    """Counts a try at the round that is due, and names that round. None if it is done or given up."""
    name, tries = _round(home), 0
    with suppress(OSError, ValueError):
        last, count = (home.paths.folder / LAST_ROUND).read_text().split()
        tries = int(count) if last == name else 0
    if tries >= TRIES:
        return None
    write_atomically(home.paths.folder / LAST_ROUND, f"{name} {tries + 1}\n")
    return name


def finish_round(home: Home, name: str) -> None:
    write_atomically(home.paths.folder / LAST_ROUND, f"{name} {TRIES}\n")
    (home.paths.folder / WORKER_FAULT).unlink(missing_ok=True)  # what a worker left has now been done
