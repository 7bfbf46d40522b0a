"""Shows what Claude would make of the user's own sessions, and what that would cost. Nothing is archived."""

import shutil
from dataclasses import dataclass
from datetime import date

from msgspec.structs import replace

from learnings_assets.analysts.claude.analyst import ClaudeAnalyst
from learnings_assets.analysts.claude.asking import ModelContext
from learnings_assets.analysts.claude.estimates import Estimator
from learnings_assets.analysts.offline.summarize import summarize
from learnings_assets.domain.periods import DAY, local_day
from learnings_assets.domain.sessions.session import Summary, subject_of
from learnings_assets.domain.sessions.turns import Turns, in_order, standing
from learnings_assets.home.home import Home
from learnings_assets.pipeline.sessions.echoes import without_recollection
from learnings_assets.pipeline.sessions.pending import survey
from learnings_assets.settings import AnalystName, Settings
from learnings_assets.transcripts.digests.store import WINDOW_BYTES, read_windows
from learnings_assets.warehouse.database import Row, Warehouse

SESSION_COUNT, RECENT_DAYS = 3, 14
_WITH_THE_REST = 1.6  # what a night costs, where its summaries cost 1
_SAMPLE = 40  # sessions, from which the cost of more is reckoned


@dataclass(frozen=True)
class Compared:
    subject: str
    project: str
    offline: Summary
    claude: Summary | None


def likely_analyst(settings: Settings) -> AnalystName:
    """Return the chosen transport, or else the user's subscription if `claude` is installed."""
    if settings.analyst != "offline":
        return settings.analyst
    return "claude-cli" if shutil.which(settings.claude_program) else "claude-api"


def latest_turns(home: Home, tables: Warehouse) -> list[Turns]:
    """Return the latest sessions in which a person had work done."""
    rows = [row for row in _sessions(home, tables) if not row["is_scripted"]]
    return [
        _turns(home, row) for row in sorted(rows, key=lambda row: not row["tool_call_count"])[:SESSION_COUNT]
    ]


def recent_cost(home: Home, tables: Warehouse) -> tuple[date, date, float] | None:
    """Return the history's last two weeks, and about what Claude would cost for them."""
    if not (rows := _sessions(home, tables)):
        return None
    last: date = rows[0]["day"]
    rows = sorted((r for r in rows if (last - r["day"]).days < RECENT_DAYS), key=lambda r: r["digest"].size)
    sample = rows[:: -(-len(rows) // _SAMPLE)]
    costs = (
        cost_of(home.settings, [_turns(home, row)]) * max(1, row["digest"].size / WINDOW_BYTES)
        for row in sample
    )
    cost = sum(costs) * len(rows) / len(sample)
    return last - DAY * (RECENT_DAYS - 1), last, cost * _WITH_THE_REST


def cost_of(settings: Settings, sessions: list[Turns]) -> float:
    """Return about what summarizing these would cost. Nothing is sent."""
    estimator = Estimator(settings.prices, is_batched=False)
    analyst = ClaudeAnalyst(ModelContext(settings, estimator.note, lambda _: None, lambda _: None))
    for turns in sessions:
        analyst.summarize(turns)
    return sum(estimate.cost_usd for estimate in estimator.estimates())


def compare(home: Home, sessions: list[Turns], analyst: AnalystName) -> list[Compared]:
    """Summarize sessions both ways. The calls are in the ledger, and within the budget."""
    home.use_settings(replace(home.settings, analyst=analyst))
    found = []
    with home.writing():
        for turns in sessions:
            summary = None
            with home.report.attempt(f"summarize session {turns.subject}"):
                summary = home.model.consult().summarize(turns)
            found.append(Compared(turns.subject, turns.project, summarize(turns), summary))
    return found


def _sessions(home: Home, tables: Warehouse) -> list[Row]:
    """Return the days of the sessions that have a digest here, the latest first."""
    digests = {digest.session_id: digest for digest in survey(home, tables)}
    rows = tables.rows("sessions/select_latest_sessions")
    return [row | {"digest": digests[row["session_id"]]} for row in rows if row["session_id"] in digests]


def _turns(home: Home, row: Row) -> Turns:
    """Return a session's turns of a day. Of a huge one that is the first window, which bounds the memory."""
    digest, day = row["digest"], row["day"]
    windows = (
        [
            event
            for event in without_recollection(standing(in_order(window)), home.paths.folder)
            if local_day(event.at, home.settings.zone) == day
        ]
        for window in read_windows(home.paths.digests, digest)
    )
    return Turns(
        next(filter(None, windows), []),
        folder=digest.place.folder if digest.place else "",
        subject=subject_of(digest.session_id, day),
        day=day,
        is_scripted=row["is_scripted"],
        project=row["project"],
    )
