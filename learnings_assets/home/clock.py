"""The time, and the day that it is in the archive's time zone."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo


def system_time() -> datetime:
    return datetime.now(UTC)


@dataclass
class Clock:
    zone: ZoneInfo
    now: Callable[[], datetime] = system_time

    @property
    def today(self) -> date:
        return self.now().astimezone(self.zone).date()
