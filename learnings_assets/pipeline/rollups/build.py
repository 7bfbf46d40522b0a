"""Builds and seals rollups: one implementation for the four levels."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import partial

from msgspec.structs import replace

from learnings_assets.archive.rollups import read_rollup, rollup_path, write_rollup
from learnings_assets.domain.analyst import Analyst
from learnings_assets.domain.ledger import Seal
from learnings_assets.domain.periods import Period
from learnings_assets.domain.rollups import Brief, Narrative, Rollup
from learnings_assets.domain.text.redaction import redact
from learnings_assets.home.home import Home
from learnings_assets.pipeline.rollups.inputs import (
    PeriodState,
    gather_briefs,
    inputs_of,
    period_states,
    sealed_early,
    told_from,
)
from learnings_assets.pipeline.rollups.sealing import sealing_rule, unfinished_days, unread_days
from learnings_assets.warehouse.database import Warehouse


@dataclass(frozen=True)
class _Job:
    brief: Brief
    state: PeriodState
    is_final: bool


def build_rollups(home: Home, periods: Collection[Period], is_restating: bool = False) -> set[Period]:
    """Build periods of one level, and return them without the empty and the sealed ones.

    With `is_restating`, a sealed one gets a new revision.
    """
    if not home.settings.is_host:
        return set()
    with home.writing():
        with home.database.tables() as tables:
            jobs = _jobs(home, tables, periods, is_restating)
            malformed = set(tables.column("warehouse/select_malformed_files"))
        if jobs:
            work = partial(_build, home, home.model.consult(), malformed)
            with home.model.map(work, jobs) as results:
                for job, result in zip(home.report.track("Building rollups", jobs), results, strict=True):
                    period = job.brief.period
                    with home.report.attempt(f"build the rollup of {period.name}", [period.start]):
                        result.result()
        with home.database.tables() as tables:
            home.ledger.record(tables.select(Seal, "rollups/select_unrecorded_seals"))
    return {job.brief.period for job in jobs}


def _jobs(home: Home, tables: Warehouse, periods: Collection[Period], is_restating: bool) -> list[_Job]:
    """Gather the inputs of the periods that can change, and decide which of them are sealed now."""
    states = period_states(tables)
    early = sealed_early(tables, home.clock.now())
    due = [
        p for p in sorted(periods) if p in states and (is_restating or p in early or not states[p].is_sealed)
    ]
    rule, final = sealing_rule(home, tables), set[Period]()
    if ended := [period for period in due if rule.allows(period, [])]:
        unfinished = unfinished_days(home, tables) | unread_days(home, tables)
        for period in ended:
            open_parts = [p.start for p in period.parts() if p in states and not states[p].is_sealed]
            if rule.allows(period, [*unfinished, *open_parts]):
                final.add(period)
    briefs = gather_briefs(home, tables, states, due)
    return [_Job(brief, states[brief.period], brief.period in final) for brief in briefs]


def _is_still_told(earlier: Rollup, brief: Brief, analyst: Analyst) -> bool:
    """Return whether a model's narrative still holds. A seal or a merge is no reason to pay again."""
    is_same = earlier.contents == brief.contents and earlier.told_from in ("", told_from(brief))
    return is_same and earlier.analyst == analyst.name


def _build(home: Home, analyst: Analyst, malformed: set[str], job: _Job) -> None:
    brief, state, is_final = job.brief, job.state, job.is_final
    revision = state.revision + 1 if state.is_sealed or not state.revision else state.revision
    path, inputs = rollup_path(brief.period, revision), inputs_of(brief)
    if not brief.counts.session_count and revision == 1:
        (home.paths.archive / path).unlink(missing_ok=True)
        return
    if path in malformed:
        home.quarantine.take(path)
    earlier = read_rollup(home.paths.archive, path) if state.path == path else None
    if earlier and (earlier.inputs == inputs or (analyst.model and _is_still_told(earlier, brief, analyst))):
        told, narrator = replace(earlier.narrative, summary=earlier.story), earlier.analyst
    else:
        told, narrator = analyst.narrate(brief), analyst.name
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
        narrator,
        inputs,
        brief.contents,
        activity=brief.activity,
        change_lines=brief.change_lines,
        told_from=told_from(brief),
        partial=brief.partial(is_final),
        links=brief.links,
    )
    if write_rollup(home.paths.archive, replace(rollup, sealed_at=home.clock.now() if is_final else None)):
        home.report.count("rollups written")
        home.report.count("rollups sealed", is_final)
    if state.is_sealed:
        home.report.highlights.append(f"Restated {brief.period.name} as revision {revision}: {path}")
