"""Joins the injection log with the digests, to measure what remembered fixes do. Both are this machine's."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC

from learnings_assets.analysts.offline.recoveries import KnownErrors, recoveries
from learnings_assets.domain.effect import Effect, Fix, Trial, measure
from learnings_assets.domain.memory import Entry
from learnings_assets.domain.turns import in_order
from learnings_assets.librarian.files import symptoms_of
from learnings_assets.librarian.injections import Injection, injections
from learnings_assets.pipeline.home import Home
from learnings_assets.pipeline.memory import all_entries
from learnings_assets.warehouse.database import Warehouse


def effect_of_memory(home: Home, tables: Warehouse, project: str | None = None) -> Effect:
    """A fix that has since been replaced or muted still counts, or only the good ones would."""
    symptoms: dict[str, dict[str, list[str]]] = defaultdict(dict)
    entries = []
    for entry in all_entries(home, tables):
        if project in (None, entry.project) and (signs := symptoms_of(entry)):
            symptoms[entry.project][entry.id] = signs
            entries.append(entry)
    known = {name: KnownErrors(signs) for name, signs in symptoms.items()}
    rows = tables.rows("select_session_projects")
    projects = {row["session_id"]: row["project"] for row in rows if row["project"] in known}
    trials = list(_trials(home, entries, projects, known))
    here, seen = {trial.session_id for trial in trials}, {name for trial in trials for name in trial.errors}
    ended_at = {row["item_id"]: row["ended_at"] for row in tables.rows("select_problem_origins")}
    fixes = [
        Fix(
            entry.id, entry.project, entry.text, ended_at[entry.source_ids[0]].replace(tzinfo=UTC).timestamp()
        )
        for entry in entries
        # An error that is not recognised even where it was first met would seem never to come back.
        if entry.id in seen or not here.intersection(entry.session_ids)
    ]
    return measure(fixes, trials)


def _trials(
    home: Home, entries: Sequence[Entry], projects: Mapping[str, str], known: Mapping[str, KnownErrors]
) -> Iterator[Trial]:
    merged_into = {name: entry.id for entry in entries for name in (entry.id, *entry.source_ids)}
    logged: dict[str, list[Injection]] = defaultdict(list)
    for injection in injections(home.folder):
        logged[injection.session_id].append(injection)
    with home.digests() as digests:
        for digest in [d for d in digests.all() if d.session_id in projects]:
            name, project, log = digest.session_id, projects[digest.session_id], logged[digest.session_id]
            errors: dict[str, int | None] = {}
            starts = [injection.at for injection in log]
            for events in digests.windows(digest):
                starts += [event.at for event in events[:1]]
                errors = recoveries(in_order(events), known[project]) | errors
            offered = {merged_into[e]: i.at for i in reversed(log) for e in i.entries if e in merged_into}
            lot = (True, log[0].is_withheld, log[0].holdout_share) if log else (False, False, 0)
            yield Trial(name, project, min(starts, default=0), errors, offered, *lot)
