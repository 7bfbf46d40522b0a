"""Scores an analyst on the bundled sessions, in a scratch home. Its calls go on the real home's budget."""

import dataclasses
import tempfile
from collections import defaultdict
from datetime import date
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from learnings_assets.domain.evaluation.scoring import Scores, score
from learnings_assets.domain.sessions.session import Claim, Item
from learnings_assets.home.clock import Clock
from learnings_assets.home.database import Database
from learnings_assets.home.home import Home
from learnings_assets.home.paths import Paths
from learnings_assets.pipeline.sessions.pending import Selection, pending_session_days
from learnings_assets.pipeline.sessions.summarize import summarize_days
from learnings_assets.pipeline.transcripts import capture


class Evaluation(Struct, frozen=True):
    analyst: str
    model: str | None
    prompt_version: str | None
    session_count: int
    scored_count: int
    call_count: int
    cost_usd: float
    scores: Scores


def evaluate(real: Home) -> Evaluation:
    """Return the scores of this home's analyst, with the calls and the cost that they took."""
    if real.settings.analyst == "offline":
        return _score_in_scratch_home(real)
    with real.writing():
        before = _calls_and_cost(real.database, real.clock)
        real.model.retry_parked()
        scored = _score_in_scratch_home(real)
        after = _calls_and_cost(real.database, real.clock)
    count, cost = after[0] - before[0], after[1] - before[1]
    return replace(scored, call_count=int(count), cost_usd=round(cost, 6))


def _calls_and_cost(database: Database, clock: Clock) -> tuple[float, float]:
    """Return the number of model calls in the ledger, and their cost in dollars."""
    with database.tables() as tables:
        rows = tables.rows("calls/count_spending", today=clock.today)
    return sum(row["call_count"] for row in rows), sum(row["total_usd"] for row in rows)


def _score_in_scratch_home(real: Home) -> Evaluation:
    from learnings_assets.demo.cases import write_cases

    with tempfile.TemporaryDirectory(prefix="learnings-") as scratch:
        folders, cases = write_cases(Path(scratch) / "cases", real.clock.now())
        settings = replace(
            real.settings,
            timezone="UTC",
            read_agent_folders=False,
            exclude=(),
            transcript_folders=tuple(map(str, folders)),
        )
        paths = dataclasses.replace(Paths.of(Path(scratch) / "home"), replies=real.paths.replies)
        analyst = real.model.consult()
        home = Home(paths, settings, real.clock.now, analyst, real.report)
        with home.writing():
            capture(home)
            with home.database.tables() as tables:
                days = pending_session_days(home, tables)
            summarize_days(home, Selection(frozenset(days)))
            with home.database.tables() as tables:
                claims = tables.select(
                    Claim, "items/select_claims", first=date.min, last=date.max, projects=None
                )
    found: dict[str, list[Item]] = defaultdict(list, {name: [] for name in home.report.summarized})
    for claim in claims:
        found[claim.session_id].append(claim.item)
    return Evaluation(
        analyst.name, analyst.model, analyst.prompt_version, len(cases), len(found), 0, 0, score(cases, found)
    )
