"""What the doctor's checks have in common."""

from collections.abc import Iterator
from typing import Literal

from learnings_assets.home.clock import Clock
from learnings_assets.home.paths import Paths
from learnings_assets.warehouse.database import DamagedDatabaseError, OutdatedDatabaseError, Warehouse

Level = Literal["ok", "warning", "broken"]
Results = Iterator[tuple[Level, str, str]]  # with what was found, and the remedy
NOTICE_DAYS = 7
_DAY_SECONDS = 86400


def age_days(clock: Clock, at: float) -> float:
    """Return the days since `at`, which is in epoch seconds."""
    return (clock.now().timestamp() - at) / _DAY_SECONDS


def open_snapshot(paths: Paths) -> Warehouse:
    """Open the snapshot, or empty tables if it is unusable. Unlike `Home.published`, this never writes."""
    try:
        return Warehouse(paths.snapshot, is_read_only=True)
    except (DamagedDatabaseError, OutdatedDatabaseError):
        return Warehouse(None)
