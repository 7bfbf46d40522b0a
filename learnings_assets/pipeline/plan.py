"""The planner: turns what is due into requests, in the order of the asset graph."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from itertools import chain
from typing import Protocol, Self

from learnings_assets.domain.errors import UsageError
from learnings_assets.domain.periods import Level, Period, stretches
from learnings_assets.home.home import Home
from learnings_assets.pipeline.audit import broken_seals
from learnings_assets.pipeline.due import active_periods, due_periods, periods_between, unsummarized_periods
from learnings_assets.pipeline.graph import GRAPH, ORDER, ROLLUPS, Request
from learnings_assets.pipeline.sessions.batches import is_awaiting_batch
from learnings_assets.warehouse.database import Warehouse


@dataclass(frozen=True)
class Backfill:
    """Some days to build, with the weeks, months and years that hold them, in place of all that is due."""

    first: date
    last: date
    is_forced: bool = False
    is_batched: bool = False
    shard_count: int = 0

    @classmethod
    def between(cls, first: str, last: str, is_forced: bool, is_batched: bool, shard_count: int) -> Self:
        """Return the backfill from the start of one day or period to the end of another."""
        start, end = Period.parse(first).start, Period.parse(last).end
        if start > end:
            raise UsageError(f"--from {first} is after --to {last}. Swap them.")
        if is_batched and shard_count:
            raise UsageError("--batch leaves nothing for workers to do. Give either it or --shards.")
        return cls(start, end, is_forced, is_batched, shard_count)


class Records(Protocol):
    """What the UI shows of earlier runs."""

    def materialized(self, asset: str) -> set[date]:
        """Return the first day of each partition that is green."""

    def is_current(self, asset: str) -> bool:
        """Return whether the asset was materialized today, and its checks passed."""


def wanted_periods(home: Home, tables: Warehouse, backfill: Backfill | None) -> set[Period]:
    """Return the periods that a night, or a backfill, has work in."""
    if backfill:
        return periods_between(home, tables, backfill.first, backfill.last, backfill.is_forced)
    return due_periods(home, tables)


def plan_night(home: Home, backfill: Backfill | None, records: Records | None) -> Iterator[Request]:
    """Yield the night's requests. Run each before asking for the next, as it changes what is due."""
    planner = _Planner(home, backfill, records)
    for asset in ORDER:
        requests = []
        with home.report.attempt(f"plan {asset}"):
            requests = planner.requests(asset)
        yield from requests


class _Planner:
    """Plans one asset at a time. A period that is due for one asset is due for all after it."""

    def __init__(self, home: Home, backfill: Backfill | None, records: Records | None) -> None:
        self._home, self._backfill, self._records = home, backfill, records
        self._due: set[Period] = set()
        self._active: set[Period] = set()
        self._unsummarized: set[Period] | None = None  # known once `sessions` has had its turn
        self._must_look = True

    def requests(self, asset: str) -> list[Request]:
        home, backfill = self._home, self._backfill
        is_between_batches = backfill and backfill.is_batched and is_awaiting_batch(home.model, home.report)
        if is_between_batches and asset not in ("transcripts", "sessions", "published"):
            return []  # or the rest would be paid for again after each batch
        if not (level := GRAPH[asset].level):
            self._must_look = True  # what it brings in, from transcripts or trackers, can make more due
            return [Request(asset)]
        with home.database.tables() as tables:
            if self._must_look:
                self._due |= wanted_periods(home, tables, backfill)
                self._active, self._must_look = active_periods(home, tables), False
            if asset != "sessions" and self._unsummarized is None:
                self._unsummarized = unsummarized_periods(home, tables)
            skipped = self._unsummarized or set()
            if self._records:
                green = {Period(level, day) for day in self._records.materialized(asset)}
                if not backfill:
                    self._due |= self._shown(level, self._active - skipped) - green
                    if not self._records.is_current(asset) or (
                        asset in ROLLUPS and broken_seals(tables, level)
                    ):
                        self._due.add(Period.of(level, home.clock.today))  # for its freshness and its checks
                skipped = skipped - green  # their step takes the green away
        return self._in_ranges(asset, {period for period in self._due - skipped if period.level == level})

    def _shown(self, level: Level, active: set[Period]) -> set[Period]:
        """Return what should be green in the UI: active periods, today's, and the short gaps between them."""
        wanted = {p for p in active if p.level == level} | {Period.of(level, self._home.clock.today)}
        return set(chain.from_iterable(stretches(wanted, self._home.settings.short_gap_days)))

    def _in_ranges(self, asset: str, periods: set[Period]) -> list[Request]:
        """Return a request for each unbroken range of the periods, in the order to run them."""
        how, gap_days = self._backfill or Backfill(date.min, date.max), self._home.settings.short_gap_days
        if asset == "sessions":
            since = min((period.start for period in periods), default=None)
            return [
                Request(asset, tuple(stretch), how.is_forced, how.is_batched, how.shard_count, since)
                for stretch in reversed(stretches(periods, gap_days))  # a short budget goes to the newest
            ]
        # Rollups are restated once, when nothing is left for later. A filled gap would be restated too.
        is_forced = how.is_forced and asset in ROLLUPS and not self._home.report.setbacks
        ranges = stretches(periods, 0 if is_forced else gap_days)
        return [Request(asset, tuple(stretch), is_forced) for stretch in ranges]
