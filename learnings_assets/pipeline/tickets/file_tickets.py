"""Files tickets for items and patterns in each project's tracker. One that fails holds up no other."""

from collections import defaultdict
from collections.abc import Mapping

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from learnings_assets.domain.ledger import Filing, Labeling, Match, Naming, Occurrence, Readback, Review
from learnings_assets.domain.patterns import Pattern
from learnings_assets.domain.sessions.session import Claim, Evidence, Item
from learnings_assets.domain.text.strings import words
from learnings_assets.domain.tickets.routing import History
from learnings_assets.domain.tickets.ticket import CROSS_PROJECT, Source, is_skill
from learnings_assets.domain.tickets.tracker import bare_key
from learnings_assets.home.home import Home
from learnings_assets.pipeline.patterns.files import PatternFiles
from learnings_assets.pipeline.patterns.instruction_files import notice_adoptions
from learnings_assets.pipeline.tickets.project_filing import ProjectFiling, ProjectInputs
from learnings_assets.settings import Settings
from learnings_assets.warehouse.database import Warehouse


class _UnactionedPattern(Struct):
    pattern: Pattern
    projects: list[str]
    item_ids: list[str]


def file_tickets(home: Home) -> None:
    """File every project's due tickets, and update the pattern files. Only the host does this."""
    if not home.settings.is_host:
        return
    with home.writing():
        proposed = notice_adoptions(home)
        with home.database.tables() as tables:
            sources = {source.item_id: source for source in tables.select(Source, "tickets/select_sources")}
            by_project, history = _inputs_by_project(home.settings, tables, sources), _history(tables)
            namings = tables.select(Naming, "transcripts/select_namings")
        for project, inputs in home.report.track("Filing tickets", by_project.items()):
            with home.report.attempt(f"file the tickets of {project}"):
                ProjectFiling(home, project, inputs, history, sources, proposed).run(namings)
        PatternFiles.of(home).update_all()


def _history(tables: Warehouse) -> History:
    return History(
        tables.select(Review, "tickets/select_reviews"),
        {match.item_id: match for match in tables.select(Match, "tickets/select_matches")},
        {
            (row["session_id"], row["type"]): row["ticket_id"]
            for row in tables.rows("tickets/select_orphaned_tickets")
        },
        {row["item_id"]: row["ticket"] for row in tables.rows("tickets/select_pattern_tickets")},
    )


def _inputs_by_project(
    settings: Settings, tables: Warehouse, sources: dict[str, Source]
) -> dict[str, ProjectInputs]:
    """Sort items, patterns and earlier filings by the project whose tracker they belong to.

    Workflow items that say the same get one key across projects, which is also changed in `sources`.
    """
    by_project: dict[str, ProjectInputs] = defaultdict(
        ProjectInputs, {project: ProjectInputs() for project in tables.column("transcripts/select_projects")}
    )
    for labeling in tables.select(Labeling, "tickets/select_labelings"):
        by_project[labeling.project].labels[labeling.target] = labeling.labels
    approaches: dict[str, list[Source]] = defaultdict(list)
    workflow_keys: dict[str, str] = {}
    for source in sources.values():
        item = source.item
        if item.kind == "workflow":  # triage links within a project, and these come from all of them
            same = workflow_keys.setdefault(
                " ".join(words(item.text)), workflow_keys.get(source.key, source.key)
            )
            workflow_keys[source.key] = same
            sources[source.item_id] = replace(source, key=same)
            by_project[settings.workflow_project].matters[same].append(sources[source.item_id])
        elif item.kind == "success":
            approaches[source.key].append(source)
        elif not item.is_resolved:
            by_project[source.claim.project].matters[source.key].append(source)
    for key, cases in approaches.items():
        if is_skill(cases) and any(case.is_remembered for case in cases):
            worthy = [replace(case, verdict="file") if case.is_remembered else case for case in cases]
            by_project[cases[0].claim.project].matters[key] = worthy
    counted = defaultdict(list)
    has_patterns = bool(tables.rows("patterns/select_catalogue"))
    for row in tables.rows("patterns/select_cases") if has_patterns else ():
        counted[row["pattern_id"]].append(msgspec.convert(row, Occurrence))
    for unactioned in (
        tables.select(_UnactionedPattern, "tickets/select_unactioned_patterns") if has_patterns else ()
    ):
        evidence = [sources[name] for name in unactioned.item_ids if name in sources]
        told = {(source.claim.session_id, source.claim.day) for source in evidence}
        evidence += [
            _as_source(one)
            for one in counted[unactioned.pattern.pattern_id]
            if (one.session_id, one.day) not in told
        ]
        if evidence:
            project = unactioned.projects[0] if len(unactioned.projects) == 1 else CROSS_PROJECT
            is_one_rule = {(s.key, s.item.kind) for s in evidence} == {(evidence[0].key, "workflow")}
            if is_one_rule and not unactioned.pattern.lines:
                project = settings.workflow_project  # where that suggestion's ticket is
            by_project[project].patterns.append((unactioned.pattern, evidence))
    # A rule that a pattern proposes is not also proposed by itself.
    proposed = {
        s.key
        for inputs in by_project.values()
        for pattern, held in inputs.patterns
        if pattern.lines
        for s in held
        if s.item.kind == "workflow"
    }
    for inputs in by_project.values():
        inputs.proposed = proposed
    _assign_filings(settings.aliases, tables, by_project)
    return by_project


def _as_source(one: Occurrence) -> Source:
    cited = Evidence(one.transcript, one.first_line, one.first_line, one.quote)
    item = Item("workflow", one.text, (cited,), item_id=one.occurrence_id)
    return Source(
        Claim(item, one.session_id, one.day, one.project, one.day.toordinal()), one.occurrence_id, "review"
    )


def _assign_filings(
    aliases: Mapping[str, str], tables: Warehouse, by_project: dict[str, ProjectInputs]
) -> None:
    """Add each earlier filing, with its readback, to the project that its item or pattern is now in.

    A setting or an edit may have moved that since it was filed.
    """
    owners: dict[str | None, set[str]] = defaultdict(set)
    for project, inputs in by_project.items():
        sources = [source for matter in inputs.matters.values() for source in matter]
        pattern_ids = [pattern.pattern_id for pattern, _ in inputs.patterns]
        for cause in (*pattern_ids, *(s.item_id for s in sources), *(s.resolved_by for s in sources)):
            owners[cause].add(project)
    readbacks = {
        readback.ticket_id: readback for readback in tables.select(Readback, "tickets/select_readbacks")
    }
    for filing in tables.select(Filing, "tickets/select_filings"):
        project, projects = aliases.get(filing.project, filing.project), owners[filing.source_id]
        inputs = by_project[project if project in projects else min(projects, default=project)]
        inputs.filings[bare_key(filing.ticket_id)] = filing
        if readback := readbacks.get(filing.ticket_id):
            inputs.readbacks[filing.ticket_id] = readback
