"""Joins the injection log with the digests, to measure what remembered fixes do. Both are this machine's."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import UTC
from functools import partial
from pathlib import Path

from learnings_assets.analysts.offline.recoveries import KnownErrors, recoveries
from learnings_assets.domain.evaluation.effect import Effect, Fix, Trial, measure
from learnings_assets.domain.memory import MemoryEntry
from learnings_assets.domain.sessions.turns import in_order
from learnings_assets.home.home import Home
from learnings_assets.home.paths import Paths
from learnings_assets.parallel import ProcessPool
from learnings_assets.pipeline.memory.entries import all_entries
from learnings_assets.pipeline.memory.injections import Injection, injections
from learnings_assets.pipeline.memory.render import symptoms_of
from learnings_assets.transcripts.digests.store import Digest, read_windows
from learnings_assets.warehouse.database import Warehouse


def effect_of_memory(home: Home, tables: Warehouse, project: str | None = None) -> Effect:
    """Measure whether remembered fixes keep errors from coming back, or shorten the recovery.

    A fix that has since been replaced or muted still counts, or only the good ones would.
    """
    symptoms: dict[str, dict[str, list[str]]] = defaultdict(dict)
    entries = []
    for entry in all_entries(home.settings, tables, home.clock.today):
        if project in (None, entry.project) and (signs := symptoms_of(entry)):
            symptoms[entry.project][entry.id] = signs
            entries.append(entry)
    known = {name: KnownErrors(signs) for name, signs in symptoms.items()}
    rows = tables.rows("effect/select_session_projects")
    projects = {row["session_id"]: row["project"] for row in rows if row["project"] in known}
    with home.digests.open() as digests:
        chosen = [digest for digest in digests.all() if digest.session_id in projects]
    trials = _trials(home.paths, chosen, entries, projects, known)
    seen = {name for trial in trials.values() for name in trial.errors}
    ended_at = {row["item_id"]: row["ended_at"] for row in tables.rows("effect/select_problem_origins")}
    fixes = [
        Fix(
            entry.id,
            entry.project,
            ended_at[entry.source_ids[0]].replace(tzinfo=UTC).timestamp(),
            entry.text,
            dict(entry.details).get("Fix") or dict(entry.details)["Root cause"],
        )
        for entry in entries
        # An error that is not recognised even where it was first met would seem never to come back.
        if entry.id in seen or trials.keys().isdisjoint(entry.session_ids)
    ]
    return measure(fixes, list(trials.values()))


def _trials(
    paths: Paths,
    chosen: Sequence[Digest],
    entries: Sequence[MemoryEntry],
    projects: Mapping[str, str],
    known: Mapping[str, KnownErrors],
) -> dict[str, Trial]:
    """Return, by session id, the known errors that each session met and the fixes that it was offered."""
    merged_into = {name: entry.id for entry in entries for name in (entry.id, *entry.source_ids)}
    logged: dict[str, list[Injection]] = defaultdict(list)
    for injection in injections(paths.folder):
        logged[injection.session_id].append(injection)

    jobs = ((digest, known[projects[digest.session_id]]) for digest in chosen)
    trials = {}
    with ProcessPool() as pool:
        results = pool.map(partial(known_errors_in, paths.digests), jobs, [digest.size for digest in chosen])
        for digest, result in zip(chosen, results, strict=True):
            (starts, errors), log = result.result(), logged[digest.session_id]
            began = min([*starts, *(injection.at for injection in log)], default=0)
            offered = frozenset(merged_into[n] for one in log for n in one.entries if n in merged_into)
            is_withheld, share = (log[0].is_withheld, log[0].holdout_share) if log else (False, 0)
            trials[digest.session_id] = Trial(
                projects[digest.session_id], began, errors, bool(log), is_withheld, share, offered
            )
    return trials


def known_errors_in(
    digests: Path, job: tuple[Digest, KnownErrors]
) -> tuple[list[int], dict[str, int | None]]:
    """Return when a session's windows begin, and the calls that it took to get past each known error."""
    digest, known = job
    starts: list[int] = []
    errors: dict[str, int | None] = {}
    for events in read_windows(digests, digest):
        starts += [event.at for event in events[:1]]
        errors = recoveries(in_order(events), known, digest.place.folder if digest.place else "") | errors
    return starts, errors
