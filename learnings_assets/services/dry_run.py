"""A dry run: the real steps in a throwaway home, where Claude's requests are priced and not sent."""

import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import date
from pathlib import Path

from msgspec import Struct

from learnings_assets.analysts.claude.analyst import ClaudeAnalyst
from learnings_assets.analysts.claude.asking import ModelContext
from learnings_assets.analysts.claude.estimates import Estimate, Estimator
from learnings_assets.analysts.offline.analyst import OfflineAnalyst
from learnings_assets.domain.ledger import Classification, Link, Match, Settlement, Verdict
from learnings_assets.domain.patterns import Candidate, Group, Pattern
from learnings_assets.domain.periods import Period, days_among
from learnings_assets.domain.rollups import Brief, Narrative
from learnings_assets.domain.sessions.session import Claim, Summary
from learnings_assets.domain.sessions.turns import Turns
from learnings_assets.domain.tickets.ticket import Source
from learnings_assets.domain.tickets.tracker import Existing
from learnings_assets.home.home import Home
from learnings_assets.home.paths import Paths
from learnings_assets.pipeline.due import pending_periods
from learnings_assets.pipeline.graph import Request, build
from learnings_assets.pipeline.night import run_night
from learnings_assets.pipeline.plan import Backfill, wanted_periods
from learnings_assets.pipeline.sessions.forced_progress import ForcedProgress
from learnings_assets.pipeline.sessions.pending import Selection, due_sessions
from learnings_assets.pipeline.sessions.summarize import summarize_days
from learnings_assets.pipeline.transcripts import capture_locally, read_transcripts
from learnings_assets.settings import Settings
from learnings_assets.transcripts.digests.store import linked_copy


class DryRun(Struct, frozen=True):
    periods: set[Period]
    session_count: int
    estimates: list[Estimate]  # none for the offline analyst
    spent_today_usd: float


class DryRunAnalyst:
    """Puts Claude's questions to an estimator, and lets the offline analyst's answers feed the next step."""

    def __init__(self, settings: Settings, estimator: Estimator) -> None:
        self._claude = claude = ClaudeAnalyst(
            ModelContext(settings, estimator.note, lambda _: None, lambda _: None)
        )
        self._offline = OfflineAnalyst()
        self.name, self.model, self.prompt_version = claude.name, claude.model, claude.prompt_version
        self.items_at_once = claude.items_at_once

    def prepare(self, sessions: Sequence[Turns]) -> None:
        self._claude.prepare(sessions)

    def summarize(self, turns: Turns) -> Summary:
        self._claude.summarize(turns)
        return self._offline.summarize(turns)

    def triage(self, new: Sequence[Claim], known: Sequence[Claim]) -> Sequence[Verdict | Link | Settlement]:
        return self._claude.triage(new, known)

    def match(
        self, sources: Sequence[Source], listed: Sequence[Existing], others: Sequence[Existing]
    ) -> list[Match]:
        return self._claude.match(sources, listed, others)

    def find_patterns(
        self,
        day: date,
        window: Sequence[Claim],
        catalogue: Sequence[Pattern],
        candidates: Sequence[Candidate],
        files: Mapping[str, str],
    ) -> list[Group]:
        return self._claude.find_patterns(day, window, catalogue, candidates, files)

    def narrate(self, brief: Brief) -> Narrative:
        self._claude.narrate(brief)
        return self._offline.narrate(brief)

    def classify(self, examples: Mapping[str, str]) -> list[Classification]:
        return self._claude.classify(examples)


def dry_run(real: Home, backfill: Backfill | None = None, is_catch_up: bool = False) -> DryRun:
    """Return what a night, a backfill or a catch-up would build, and what that would cost."""
    estimator = Estimator(real.settings.prices, bool(backfill and backfill.is_batched))
    has_model = real.settings.analyst != "offline"
    is_forced = bool(backfill and backfill.is_forced)
    with _scratch_home(real, DryRunAnalyst(real.settings, estimator) if has_model else None) as home:
        capture_locally(home) if has_model else read_transcripts(home)
        with home.database.tables() as tables:
            periods = pending_periods(home, tables) if is_catch_up else wanted_periods(home, tables, backfill)
            selection = Selection(frozenset(days_among(periods)), is_forced)
            sessions = due_sessions(home, tables, selection, retries_parked=is_forced)
            spent = tables.rows(
                "calls/select_spending", machine=home.settings.machine, since=home.clock.today
            )
        if has_model and is_catch_up:
            summarize_days(home, selection)
        elif has_model:
            run_night(home, backfill and replace(backfill, is_batched=False), _build_inside)
    return DryRun(periods, len(sessions), estimator.estimates(), sum(row["cost_usd"] for row in spent))


def _build_inside(home: Home, request: Request) -> None:
    """Build the assets with partitions. The others reach outside, to remotes, trackers and hooks."""
    if request.periods:
        build(home, request)


@contextmanager
def _scratch_home(real: Home, analyst: DryRunAnalyst | None) -> Iterator[Home]:
    """Yield a throwaway copy of the home. Offline nothing is written to the archive, so that is shared."""
    with tempfile.TemporaryDirectory(prefix="learnings-") as scratch:
        paths = Paths.of(Path(scratch))
        if real.paths.archive.exists():
            with real.lock.held():
                linked_copy(real.paths.digests, paths.digests)
                if (progress := ForcedProgress(real.paths, real.settings)).span:
                    shutil.copy(progress.file, paths.folder)
                if analyst:
                    shutil.copytree(real.paths.archive, paths.archive, ignore=shutil.ignore_patterns(".git"))
                elif real.paths.snapshot.exists():
                    shutil.copyfile(real.paths.snapshot, paths.database)
        paths = paths if analyst else replace(paths, archive=real.paths.archive)
        home = Home(paths, real.settings, real.clock.now, analyst or OfflineAnalyst(), real.report)
        with home.lock.held():
            yield home
