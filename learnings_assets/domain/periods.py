"""Days, ISO weeks, months and years, in the archive's time zone."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime, timedelta, tzinfo
from typing import Literal, Self

from learnings_assets.domain.errors import UsageError

Level = Literal["daily", "weekly", "monthly", "annual"]
LEVELS: tuple[Level, ...] = ("daily", "weekly", "monthly", "annual")
DAY = timedelta(days=1)
# A date outside these years is a typo or a broken clock, and would add thousands of partitions.
PLAUSIBLE_YEARS = range(2000, 2100)


def local_day(at: float, zone: tzinfo) -> date:
    return datetime.fromtimestamp(at, zone).date()


@dataclass(frozen=True, order=True)
class Period:
    level: Level
    start: date

    @classmethod
    def of(cls, level: Level, day: date) -> Self:
        """Return the period of `level` that holds `day`."""
        match level:
            case "daily":
                return cls(level, day)
            case "weekly":
                return cls(level, day - DAY * day.weekday())
            case "monthly":
                return cls(level, day.replace(day=1))
            case "annual":
                return cls(level, day.replace(month=1, day=1))

    @classmethod
    def parse(cls, name: str) -> Self:
        found = re.fullmatch(r"(20\d\d|1999(?=-W52))(?:-?[Ww](\d\d?)|-(\d\d?)(?:-(\d\d?))?)?", name.strip())
        try:
            if not found:
                raise ValueError(name)
            year, week, month, day = found.groups()
            if week:
                return cls("weekly", date.fromisocalendar(int(year), int(week), 1))
            level: Level = "daily" if day else "monthly" if month else "annual"
            return cls(level, date(int(year), int(month or 1), int(day or 1)))
        except ValueError:
            raise UsageError(
                f"{name!r} is not a period. Write it as 2026-03-02, 2026-W10, 2026-03 or 2026."
            ) from None

    @property
    def name(self) -> str:
        formats = {"daily": "%Y-%m-%d", "weekly": "%G-W%V", "monthly": "%Y-%m", "annual": "%Y"}
        return self.start.strftime(formats[self.level])

    @property
    def title(self) -> str:
        """Return its name in words, such as "Week of 2 March 2026"."""
        day = f"{self.start.day} {self.start:%B %Y}"
        titles = {
            "daily": f"{self.start:%A} {day}",
            "weekly": f"Week of {day}",
            "monthly": f"{self.start:%B %Y}",
        }
        return titles.get(self.level, self.name)

    @property
    def next(self) -> "Period":
        longest = {"daily": 1, "weekly": 7, "monthly": 31, "annual": 366}[self.level]
        return Period.of(self.level, self.start + DAY * longest)

    @property
    def end(self) -> date:
        """Return the period's last day."""
        return self.next.start - DAY

    def holds(self, day: date) -> bool:
        return self.start <= day <= self.end

    def parts(self) -> list["Period"]:
        """Return the periods that this one is narrated from. Together they hold each of its days once."""
        if self.level == "daily":
            return []
        parts: list[Period] = []
        day = self.start
        while day <= self.end:
            part = Period.of(LEVELS[LEVELS.index(self.level) - 1], day)
            if part.start < self.start or part.end > self.end:  # a week that straddles two months
                part = Period("daily", day)
            parts.append(part)
            day = part.next.start
        return parts

    def wholes(self) -> list["Period"]:
        """Return the longer periods that hold any of this one's days, shortest level first."""
        longer = LEVELS[LEVELS.index(self.level) + 1 :]
        return list(dict.fromkeys(Period.of(level, d) for level in longer for d in (self.start, self.end)))


def days_among(periods: Iterable[Period]) -> set[date]:
    return {period.start for period in periods if period.level == "daily"}


def stretches(periods: Iterable[Period], gap_days: int) -> list[list[Period]]:
    """Group periods of one level into unbroken runs, oldest first, filling gaps of up to `gap_days`."""
    runs: list[list[Period]] = []
    for period in sorted(set(periods)):
        if runs and (period.start - runs[-1][-1].next.start).days <= gap_days:
            while runs[-1][-1] != period:
                runs[-1].append(runs[-1][-1].next)
        else:
            runs.append([period])
    return runs
