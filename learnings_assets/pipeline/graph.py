"""The asset graph: what each asset depends on, and the function that builds it.

This is the one place that gives a night its order. Dagster's assets take their edges from here, and the
planner follows them.
"""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from graphlib import TopologicalSorter
from typing import Any

from learnings_assets.domain.periods import Level, Period
from learnings_assets.home.home import Home
from learnings_assets.pipeline.changes.follow import follow_changes
from learnings_assets.pipeline.items.triage import triage_days
from learnings_assets.pipeline.memory.refresh import refresh_memory
from learnings_assets.pipeline.memory.staleness import check_entries
from learnings_assets.pipeline.memory.vectors import embed_documents
from learnings_assets.pipeline.patterns.find import find_patterns
from learnings_assets.pipeline.published import publish
from learnings_assets.pipeline.rollups.build import build_rollups
from learnings_assets.pipeline.sessions.batches import summarize_in_batch
from learnings_assets.pipeline.sessions.pending import Selection
from learnings_assets.pipeline.sessions.summarize import summarize_days
from learnings_assets.pipeline.tickets.file_tickets import file_tickets
from learnings_assets.pipeline.transcripts import capture


@dataclass(frozen=True)
class Request:
    """One asset to build, for an unbroken range of its partitions if it has any."""

    asset: str
    periods: tuple[Period, ...] = ()
    is_forced: bool = False  # summarize again, or restate what is sealed
    is_batched: bool = False
    shard_count: int = 0
    since: date | None = None  # see `Selection`

    @property
    def days(self) -> frozenset[date]:
        """The first day of each partition."""
        return frozenset(period.start for period in self.periods)

    @property
    def selection(self) -> Selection:
        return Selection(self.days, self.is_forced, self.since)


@dataclass(frozen=True)
class Asset:
    level: Level | None  # of its partitions
    deps: tuple[str, ...]
    build: Callable[[Home, Request], Any]


def _sessions(home: Home, request: Request) -> None:
    (summarize_in_batch if request.is_batched else summarize_days)(home, request.selection)


def _memory(home: Home, _: Request) -> None:
    check_entries(home)
    refresh_memory(home)
    embed_documents(home)


def _rollups(home: Home, request: Request) -> set[Period]:
    return build_rollups(home, request.periods, is_restating=request.is_forced)


GRAPH = {
    "transcripts": Asset(None, (), lambda home, _: capture(home)),
    "sessions": Asset("daily", ("transcripts",), _sessions),
    "changes": Asset(None, ("sessions",), lambda home, _: follow_changes(home)),
    "items": Asset("daily", ("sessions", "changes"), lambda home, request: triage_days(home, request.days)),
    "patterns": Asset("daily", ("items",), lambda home, request: find_patterns(home, request.days)),
    "tickets": Asset(None, ("changes", "items", "patterns"), lambda home, _: file_tickets(home)),
    # Memory and rollups come after tickets, so that they can leave out what people have closed.
    "memory": Asset(None, ("sessions", "changes", "items", "patterns", "tickets"), _memory),
    "daily_rollups": Asset("daily", ("sessions", "changes", "items", "patterns", "tickets"), _rollups),
    "weekly_rollups": Asset("weekly", ("daily_rollups",), _rollups),
    "monthly_rollups": Asset("monthly", ("weekly_rollups", "daily_rollups"), _rollups),
    "annual_rollups": Asset("annual", ("monthly_rollups",), _rollups),
    "published": Asset(
        None,
        ("tickets", "memory", "daily_rollups", "weekly_rollups", "monthly_rollups", "annual_rollups"),
        lambda home, _: publish(home),
    ),
}
ROLLUPS = tuple(name for name, asset in GRAPH.items() if asset.build is _rollups)
ORDER = tuple(TopologicalSorter({name: asset.deps for name, asset in GRAPH.items()}).static_order())


def build(home: Home, request: Request) -> Any:
    """Do a request's work, and return what its function returns. An error is noted in the run's report."""
    # The pool is closed after each request, since its idle processes would hold 150 MB.
    with home.report.attempt(f"build {request.asset}", request.days), home.pool:
        return GRAPH[request.asset].build(home, request)
    return None
