"""Takes items and patterns to each project's tracker. One that fails holds up no other."""

from collections import defaultdict

from msgspec import Struct
from msgspec.structs import replace

from learnings_assets.domain.ledger import Filing, Labeling, Match, Naming, Readback, Review
from learnings_assets.domain.patterns import Pattern
from learnings_assets.domain.text.strings import words
from learnings_assets.domain.tickets.routing import History
from learnings_assets.domain.tickets.ticket import CROSS_PROJECT, Source, is_skill
from learnings_assets.domain.tickets.tracker import bare_key
from learnings_assets.home.home import Home
from learnings_assets.pipeline.patterns.files import PatternFiles
from learnings_assets.pipeline.tickets.project_filing import ProjectFiling, ProjectInputs
from learnings_assets.warehouse.database import Warehouse


class _Theme(Struct):
    pattern: Pattern
    projects: list[str]
    item_ids: list[str]


def file_tickets(home: Home) -> None:
    if not home.settings.is_host:
        return
    with home.writing():
        with home.database.tables() as tables:
            sources = {source.item_id: source for source in tables.select(Source, "tickets/select_sources")}
            works, history = _works(home, tables, sources), _history(tables)
            namings = tables.select(Naming, "transcripts/select_namings")
        for project, work in home.report.track("Filing tickets", works.items()):
            with home.report.attempt(f"file the tickets of {project}"):
                ProjectFiling(home, project, work, history, sources).run(namings)
        PatternFiles.of(home).update_all()


def _history(tables: Warehouse) -> History:
    return History(
        tables.select(Review, "tickets/select_reviews"),
        {match.item_id: match for match in tables.select(Match, "tickets/select_matches")},
        {
            (row["session_id"], row["type"]): row["ticket_id"]
            for row in tables.rows("tickets/select_orphaned_tickets")
        },
    )


def _works(home: Home, tables: Warehouse, sources: dict[str, Source]) -> dict[str, ProjectInputs]:
    works: dict[str, ProjectInputs] = defaultdict(
        ProjectInputs, {project: ProjectInputs() for project in tables.column("transcripts/select_projects")}
    )
    for labeling in tables.select(Labeling, "tickets/select_labelings"):
        works[labeling.project].labels[labeling.target] = labeling.labels
    approaches: dict[str, list[Source]] = defaultdict(list)
    everywhere: dict[str, str] = {}
    for source in sources.values():
        item = source.item
        if item.kind == "workflow":  # triage links within a project, and these come from all of them
            same = everywhere.setdefault(" ".join(words(item.text)), everywhere.get(source.key, source.key))
            everywhere[source.key] = same
            sources[source.item_id] = replace(source, key=same)
            works[home.settings.workflow_project].matters[same].append(sources[source.item_id])
        elif item.kind == "success":
            approaches[source.key].append(source)
        elif not item.is_resolved:
            works[source.claim.project].matters[source.key].append(source)
    for key, cases in approaches.items():
        if is_skill(cases) and any(case.is_remembered for case in cases):
            worthy = [replace(case, verdict="file") if case.is_remembered else case for case in cases]
            works[cases[0].claim.project].matters[key] = worthy
    for theme in tables.select(_Theme, "tickets/select_unactioned_patterns"):
        if evidence := [sources[name] for name in theme.item_ids if name in sources]:
            project = theme.projects[0] if len(theme.projects) == 1 else CROSS_PROJECT
            if {(s.key, s.item.kind) for s in evidence} == {(evidence[0].key, "workflow")}:
                project = home.settings.workflow_project  # where that suggestion's ticket is
            works[project].themes.append((theme.pattern, evidence))
    _share_out(home, tables, works)
    return works


def _share_out(home: Home, tables: Warehouse, works: dict[str, ProjectInputs]) -> None:
    """A filing goes with its cause, which a setting or an edit may since have moved to another project."""
    owners: dict[str | None, set[str]] = defaultdict(set)
    for project, work in works.items():
        said = [source for matter in work.matters.values() for source in matter]
        themes = [pattern.pattern_id for pattern, _ in work.themes]
        for cause in (*themes, *(s.item_id for s in said), *(s.resolved_by for s in said)):
            owners[cause].add(project)
    readbacks = {
        readback.ticket_id: readback for readback in tables.select(Readback, "tickets/select_readbacks")
    }
    for filing in tables.select(Filing, "tickets/select_filings"):
        project, projects = (
            home.settings.aliases.get(filing.project, filing.project),
            owners[filing.source_id],
        )
        work = works[project if project in projects else min(projects, default=project)]
        work.filings[bare_key(filing.ticket_id)] = filing
        if readback := readbacks.get(filing.ticket_id):
            work.readbacks[filing.ticket_id] = readback
