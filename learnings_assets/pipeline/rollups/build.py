"""Builds, seals and restates rollups: one implementation for the four levels."""

from collections.abc import Collection
from datetime import date
from functools import partial

from msgspec.structs import replace

from learnings_assets.archive.erasing import BLANK
from learnings_assets.archive.machines import Heartbeat
from learnings_assets.archive.rollups import read_rollup, rollup_path, write_rollup
from learnings_assets.domain.errors import LearningsError
from learnings_assets.domain.ledger import Seal
from learnings_assets.domain.periods import LEVELS, Period
from learnings_assets.domain.rollups import Brief, Narrative, Rollup, SealingRule
from learnings_assets.domain.text.redaction import redact
from learnings_assets.home.home import Home
from learnings_assets.pipeline.forget.apply_tombstones import OBEYED
from learnings_assets.pipeline.items.triage import unprocessed_sessions
from learnings_assets.pipeline.patterns.find import unscanned_windows
from learnings_assets.pipeline.rollups.inputs import PeriodState, gather_briefs, inputs_of, period_states
from learnings_assets.pipeline.sessions.pending import pending_session_days, read_through
from learnings_assets.warehouse.database import Warehouse


def unfinished_days(home: Home, tables: Warehouse) -> set[date]:
    """Days with turns to summarize, items to triage or a window to search."""
    untriaged = {session.day for session in unprocessed_sessions(tables) if session.item_ids}
    return (
        pending_session_days(home, tables)
        | untriaged
        | {scan.day for scan in unscanned_windows(home, tables)}
    )


def sealing_rule(home: Home, tables: Warehouse) -> SealingRule:
    heartbeats = tables.select(Heartbeat, "transcripts/select_heartbeats")
    others = tuple(beat.captured_through for beat in heartbeats if beat.machine != home.settings.machine)
    return SealingRule(home.today, read_through(home), others, home.settings.silent_machine_days)


def build_rollups(home: Home, periods: Collection[Period], is_restating: bool = False) -> set[Period]:
    """Builds periods of one level, and returns them without the empty and the sealed ones.

    With `is_restating`, a sealed one gets a new revision.
    """
    if not home.settings.is_host:
        return set()
    with home.writing():
        with home.tables() as tables:
            states = period_states(tables)
            due = [
                period
                for period in sorted(periods)
                if period in states and (is_restating or not states[period].is_sealed)
            ]
            briefs = gather_briefs(home, tables, states, due)
            rule, unfinished = sealing_rule(home, tables), unfinished_days(home, tables)
            malformed = set(tables.column("warehouse/select_malformed_files"))
        work = {}
        for brief in briefs:
            open_parts = [
                part.start for part in brief.period.parts() if part in states and not states[part].is_sealed
            ]
            is_final = rule.allows(brief.period, [*unfinished, *open_parts])
            work[f"build the rollup of {brief.period.name}"] = partial(
                _build, home, brief, states[brief.period], is_final, malformed
            )
        if work:
            home.work("Building rollups", work)
        with home.tables() as tables:
            home.record(tables.select(Seal, "rollups/select_unrecorded_seals"))
    return set(due)


def _build(home: Home, brief: Brief, state: PeriodState, is_final: bool, malformed: set[str]) -> None:
    revision = state.revision + 1 if state.is_sealed or not state.revision else state.revision
    path, inputs = rollup_path(brief.period, revision), inputs_of(brief)
    if not brief.counts.session_count and revision == 1:
        (home.archive / path).unlink(missing_ok=True)
        return
    if path in malformed:
        home.set_aside(path)
    if state.path == path and state.inputs == inputs:  # sealing it is no reason to ask the analyst again
        earlier = read_rollup(home.archive, path)
        narrative, analyst = earlier.narrative, earlier.analyst
    else:
        told, analyst = home.analyst.narrate(brief), home.analyst.name
        parts = (brief.opening, *told.summary), told.outcomes, told.decisions
        narrative = Narrative(*(tuple(map(redact, lines)) for lines in parts))
    rollup = Rollup(
        brief.period,
        revision,
        brief.counts,
        tuple(brief.projects),
        narrative,
        brief.open_items,
        brief.patterns,
        analyst,
        inputs,
        brief.contents,
        activity=brief.activity,
    )
    if write_rollup(home.archive, replace(rollup, sealed_at=home.clock() if is_final else None)):
        home.journal.count("rollups written")
        home.journal.count("rollups sealed", is_final)
    if state.is_sealed:
        home.journal.highlights.append(f"Restated {brief.period.name} as revision {revision}: {path}")


def restate_blanked(home: Home) -> None:
    """Tells anew the periods whose text went with a forgotten session. What has to wait is tried again."""
    if not home.settings.is_host or not (home.folder / OBEYED).exists():
        return
    tried: set[Period] = set()
    for level in LEVELS:
        with home.tables() as tables:
            blank = {Period(**row) for row in tables.rows("rollups/select_blanked_periods", blank=BLANK)}
        if not blank or blank & tried:  # a longer period would be sealed without that part
            return
        if due := {period for period in blank if period.level == level}:
            build_rollups(home, due, is_restating=True)
        tried |= due


def restate(home: Home, period: Period | None) -> None:
    """Restates a period with any late ones inside it, or with None every late period, and all above them."""
    if not home.settings.is_host:
        raise LearningsError(f"Only the nightly host writes rollups. Run this on {home.settings.host}.")
    with home.writing():
        home.retry_parked()
        with home.tables() as tables:
            states = period_states(tables)
        chosen = {state.period for state in states.values() if state.is_late}
        if period:
            if period not in states or not states[period].is_sealed:
                cause = (
                    "is not sealed, so `learnings run` keeps it current"
                    if period in states
                    else "has no sessions"
                )
                raise LearningsError(f"{period.name} {cause}. There is nothing to restate.")
            chosen = {period} | {
                late for late in chosen if period.holds(late.start) and period.holds(late.end)
            }
        above = {whole for part in chosen for whole in part.wholes() if whole in states}
        # A week that straddles two months changes only the one in which its late data lies.
        chosen |= {whole for whole in above if states[whole].is_late or not states[whole].is_sealed}
        chosen |= set(period.wholes()) if period else set()
        for level in LEVELS:
            build_rollups(home, [due for due in chosen if due.level == level], is_restating=True)
