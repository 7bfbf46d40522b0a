"""Joins the injection log with the digests, to measure what remembered fixes do. Both are this machine's."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC

from learnings_assets.analysts.offline.recoveries import recoveries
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
    entries = [e for e in all_entries(home, tables) if project in (None, e.project) and symptoms_of(e)]
    origins = {row["item_id"]: row for row in tables.rows("select_problem_origins")}
    fixes = []
    for entry in entries:
        first = origins[entry.source_ids[0]]
        known_at = first["ended_at"].replace(tzinfo=UTC).timestamp()
        fixes.append(Fix(entry.id, entry.project, entry.text, first["session_id"], known_at))
    projects = {row["session_id"]: row["project"] for row in tables.rows("select_session_projects")}
    return measure(fixes, list(_trials(home, entries, projects)))


def _trials(home: Home, entries: Sequence[Entry], projects: Mapping[str, str]) -> Iterator[Trial]:
    symptoms: dict[str, dict[str, list[str]]] = defaultdict(dict)
    for entry in entries:
        symptoms[entry.project][entry.id] = symptoms_of(entry)
    merged_into = {name: entry.id for entry in entries for name in (entry.id, *entry.source_ids)}
    logged: dict[str, list[Injection]] = defaultdict(list)
    for injection in injections(home.folder):
        logged[injection.session_id].append(injection)
    with home.digests() as digests:
        for digest in [d for d in digests.all() if projects.get(d.session_id) in symptoms]:
            name, project, log = digest.session_id, projects[digest.session_id], logged[digest.session_id]
            errors: dict[str, int | None] = {}
            starts = [injection.at for injection in log]
            for events in digests.windows(digest):
                starts += [event.at for event in events[:1]]
                errors = recoveries(in_order(events), symptoms[project]) | errors
            offered = {merged_into[e]: i.at for i in reversed(log) for e in i.entries if e in merged_into}
            lot = (True, log[0].is_withheld, log[0].holdout_share) if log else (False, False, 0)
            yield Trial(name, project, min(starts, default=0), errors, offered, *lot)
