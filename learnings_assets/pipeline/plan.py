"""The planner: turns what is due into requests, in the order of the asset graph."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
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
    periods: set[Period] = set()
    is_planned = False
    for asset in ORDER:
        if backfill and backfill.is_batched and asset not in ("transcripts", "sessions", "published"):  # noqa: SIM102
            if is_awaiting_batch(home.model, home.report):
                continue  # or the rest would be paid for again after each batch
        if not (level := GRAPH[asset].level):
            yield Request(asset)
            is_planned = False  # what it brought in, from transcripts or trackers, can make more periods due
            continue
        requests = []
        with home.report.attempt(f"plan {asset}"), home.database.tables() as tables:
            if not is_planned:
                periods |= wanted_periods(home, tables, backfill)
                is_planned = True
            skipped = set() if asset == "sessions" else unsummarized_periods(home, tables)
            if records:
                green = {Period(level, day) for day in records.materialized(asset)}
                if not backfill:
                    periods |= _unrecorded(home, level, active_periods(home, tables) - skipped, green)
                    if not records.is_current(asset) or (asset in ROLLUPS and broken_seals(tables, level)):
                        periods.add(Period.of(level, home.clock.today))  # for its freshness and its checks
                skipped -= green  # their step takes the green away
            chosen = {period for period in periods - skipped if period.level == level}
            requests = _requests(home, asset, chosen, backfill)
        yield from requests


def _unrecorded(home: Home, level: Level, active: set[Period], green: set[Period]) -> set[Period]:
    """Return what the UI would show as missing or failed: active periods, today's, and short gaps between."""
    wanted = {period for period in active if period.level == level} | {Period.of(level, home.clock.today)}
    return {
        period for stretch in stretches(wanted, home.settings.short_gap_days) for period in stretch
    } - green


def _requests(home: Home, asset: str, periods: set[Period], backfill: Backfill | None) -> list[Request]:
    """Return a request for each unbroken stretch of the periods, in the order to run them."""
    gap_days = home.settings.short_gap_days
    if asset == "sessions":
        how = backfill or Backfill(date.min, date.max)
        since = min((period.start for period in periods), default=None)
        return [
            Request(asset, tuple(stretch), how.is_forced, how.is_batched, how.shard_count, since)
            for stretch in reversed(stretches(periods, gap_days))  # a short budget goes to the newest
        ]
    # Rollups are restated once, when nothing is left for later. A gap that is filled would be restated too.
    is_forced = bool(backfill and backfill.is_forced and asset in ROLLUPS and not home.report.setbacks)
    return [
        Request(asset, tuple(stretch), is_forced)
        for stretch in stretches(periods, 0 if is_forced else gap_days)
    ]
