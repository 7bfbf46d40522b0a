"""A dry run: the real steps in a throwaway home, where Claude's requests are priced and not sent."""

import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from msgspec import Struct

from learnings_assets.analysts.claude.analyst import ClaudeAnalyst
from learnings_assets.analysts.claude.asking import ModelContext
from learnings_assets.analysts.claude.estimates import Estimate, Estimator
from learnings_assets.analysts.offline.analyst import OfflineAnalyst
from learnings_assets.domain.ledger import Classification, Link, Match, Verdict
from learnings_assets.domain.patterns import Group, Pattern
from learnings_assets.domain.periods import Period, days_among
from learnings_assets.domain.rollups import Brief, Narrative
from learnings_assets.domain.sessions.session import Claim, Summary
from learnings_assets.domain.sessions.turns import Turns
from learnings_assets.domain.tickets.ticket import Source
from learnings_assets.domain.tickets.tracker import Existing
from learnings_assets.home.home import Home
from learnings_assets.pipeline.plan import sessions_to_summarize
from learnings_assets.pipeline.sessions.forced_progress import ForcedProgress
from learnings_assets.pipeline.sessions.summarize import summarize_days
from learnings_assets.pipeline.steps import analyse_days, roll_up
from learnings_assets.pipeline.transcripts import capture_locally, read_transcripts
from learnings_assets.settings import Settings
from learnings_assets.transcripts.digests.store import linked_copy
from learnings_assets.warehouse.database import Warehouse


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

    def summarize(self, turns: Turns) -> Summary:
        self._claude.summarize(turns)
        return self._offline.summarize(turns)

    def triage(self, new: Sequence[Claim], known: Sequence[Claim]) -> list[Verdict | Link]:
        return self._claude.triage(new, known)

    def match(
        self, sources: Sequence[Source], listed: Sequence[Existing], others: Sequence[Existing]
    ) -> list[Match]:
        return self._claude.match(sources, listed, others)

    def find_patterns(self, day: date, window: Sequence[Claim], catalogue: Sequence[Pattern]) -> list[Group]:
        return self._claude.find_patterns(day, window, catalogue)

    def narrate(self, brief: Brief) -> Narrative:
        self._claude.narrate(brief)
        return self._offline.narrate(brief)

    def classify(self, examples: Mapping[str, str]) -> list[Classification]:
        return self._claude.classify(examples)


@dataclass(frozen=True)
class Plan:
    periods: Callable[[Home, Warehouse], set[Period]]
    is_forced: bool = False
    is_batched: bool = False
    is_capture_only: bool = False


def dry_run(real: Home, plan: Plan) -> DryRun:
    estimator = Estimator(real.settings.prices, plan.is_batched)
    has_model = real.settings.analyst != "offline"
    with _scratch_home(real, DryRunAnalyst(real.settings, estimator) if has_model else None) as home:
        capture_locally(home) if has_model else read_transcripts(home)
        with home.tables() as tables:
            periods = plan.periods(home, tables)
            sessions = sessions_to_summarize(home, tables, periods, plan.is_forced)
            spent = tables.rows("calls/select_spending", machine=home.settings.machine, since=home.today)
        if has_model and plan.is_capture_only:
            summarize_days(home, days_among(periods))
        elif has_model:
            analyse_days(home, periods, plan.is_forced)
            roll_up(home, periods, plan.is_forced)

    return DryRun(periods, len(sessions), estimator.estimates(), sum(row["cost_usd"] for row in spent))


@contextmanager
def _scratch_home(real: Home, analyst: DryRunAnalyst | None) -> Iterator[Home]:
    """With no analyst nothing is written to the archive, which then need not be copied."""
    with tempfile.TemporaryDirectory(prefix="learnings-") as scratch:
        home = Home(Path(scratch), real.settings, real.clock, analyst or OfflineAnalyst())
        home.journal = real.journal
        if real.archive.exists():
            with real.locked():
                linked_copy(real.folder / "digests", home.folder / "digests")
                if ForcedProgress(real).span:
                    shutil.copyfile(ForcedProgress(real).file, ForcedProgress(home).file)
                if analyst:
                    shutil.copytree(real.archive, home.archive, ignore=shutil.ignore_patterns(".git"))
                elif real.snapshot.exists():
                    shutil.copyfile(real.snapshot, home.database)
        if not analyst:
            home.archive = real.archive
        with home.locked():
            yield home
