"""Keeps each pattern's file in step with its evidence, its ticket and a person's decisions."""

from collections.abc import Callable, Iterator
from datetime import datetime
from functools import partial

from msgspec import Struct

from learnings_assets import frontmatter
from learnings_assets.archive.patterns import Mention, parse_pattern, with_evidence, with_remark, with_section
from learnings_assets.domain.errors import LearningsError
from learnings_assets.domain.ledger import Actioning
from learnings_assets.domain.text.markdown import inert
from learnings_assets.domain.text.redaction import redact
from learnings_assets.domain.text.strings import one_line
from learnings_assets.files import edit_text, to_path
from learnings_assets.home.home import Home
from learnings_assets.pipeline.published import publish


class _Case(Struct):
    mention: Mention
    is_recurrence: bool
    is_open: bool
    fix: str | None


class _Standing(Struct):
    path: str
    cases: list[_Case]
    stale_item_ids: list[str]


def _moment(home: Home, at: datetime) -> str:
    return at.astimezone(home.settings.zone).isoformat(timespec="seconds")


def edit_pattern(home: Home, path: str, change: Callable[[str], str]) -> None:
    """Only the time of a person's edit tells when they resolved it, so that is noted before any change."""
    file = home.paths.archive / to_path(path)
    edited_at = min(datetime.fromtimestamp(file.stat().st_mtime, home.settings.zone), home.clock.now())

    def changed(text: str) -> str:
        pattern, _ = parse_pattern(text, path)
        if (pattern.status == "resolved") != (pattern.resolved_on is not None):
            moment = _moment(home, edited_at) if pattern.status == "resolved" else None
            text = frontmatter.updated(text, {"resolved_at": moment})
        return change(text)

    edit_text(file, changed)


def update_pattern_files(home: Home) -> None:
    with home.database.tables() as tables:
        if not tables.rows("patterns/select_catalogue"):
            return
        home.ledger.record(tables.select(Actioning, "patterns/select_unrecorded_actionings"))
        for path in tables.column("patterns/select_undated_resolutions"):
            edit_pattern(home, path, str)
    with home.database.tables() as tables:
        standings = tables.select(_Standing, "patterns/select_pattern_standings")
    for standing in standings:
        with home.report.attempt(f"update {standing.path}"):
            edit_pattern(home, standing.path, partial(_updated, home, standing))


def _updated(home: Home, standing: _Standing, text: str) -> str:
    pattern, _ = parse_pattern(text, standing.path)
    mentions = [case.mention for case in standing.cases]
    if not pattern.signature and not standing.stale_item_ids and not any(m.item_id for m in mentions):
        return text  # somebody else's, and we have nothing to add
    sessions, projects = {m.session_id for m in mentions}, sorted({m.project for m in mentions})
    days = [mention.day for mention in mentions if mention.day]
    status = home.settings.promotion_rule.status(pattern.status, len(sessions), len(projects))
    again = [case.mention for case in standing.cases if case.is_recurrence]
    fields = {
        "first_seen": min(days, default=None),
        "last_seen": max(days, default=None),
        "occurrences": len(sessions),
        "projects": projects,
        "recurred_on": again[-1].day if again else None,
    }
    told = one_line(pattern.description, 90)
    if status != pattern.status:
        text = frontmatter.updated(text, {"status": status})
        home.report.highlights.append(f"Pattern {pattern.pattern_id}: {told}")
    if again and frontmatter.split(text).text("recurred_on") != str(again[-1].day):
        home.report.highlights.append(f"Pattern {pattern.pattern_id} was resolved, and is back: {told}")
    text = with_evidence(frontmatter.updated(text, fields), [], standing.stale_item_ids)
    text = with_section(text, "Solved Elsewhere", list(_solved_elsewhere(standing.cases)))
    return with_section(text, "Recurrence", [f"After it was resolved: {mention.line}" for mention in again])


def _solved_elsewhere(cases: list[_Case]) -> Iterator[str]:
    """A project stands as its latest problem does."""
    latest = {case.mention.project: case for case in cases if case.is_open or case.fix}
    if suffering := [project for project, case in latest.items() if case.is_open]:
        for project, case in latest.items():
            if case.fix and not case.is_open:
                yield inert(f"Still open in {', '.join(suffering)}. {project} solved it: {case.fix}")


def _path(home: Home, pattern_id: str) -> str:
    with home.database.tables() as tables:
        found = tables.rows("lookup/select_patterns", ids=[pattern_id])
    if not found:
        raise LearningsError(
            f"No readable pattern has the id {pattern_id!r}. `learnings patterns` lists them."
        )
    return str(found[0]["path"])


def mark_actioned(home: Home, pattern_id: str, ticket: str) -> None:
    def actioned(text: str) -> str:
        tickets = list(dict.fromkeys([*frontmatter.split(text).texts("tickets_created"), ticket]))
        return frontmatter.updated(text, {"status": "actioned", "tickets_created": tickets})

    edit_pattern(home, _path(home, pattern_id), actioned)
    home.ledger.record([Actioning(pattern_id, ticket)])


def resolve_pattern(home: Home, pattern_id: str, note: str) -> None:
    """Resolving one again accepts the recurrences so far."""

    def resolved(text: str) -> str:
        text = frontmatter.updated(
            text, {"status": "resolved", "resolved_at": _moment(home, home.clock.now())}
        )
        return (
            with_remark(text, "Resolution", f"{home.clock.today}: {redact(note)}") if note.strip() else text
        )

    home.paths.require_archive()
    with home.writing():
        edit_pattern(home, _path(home, pattern_id), resolved)
        if home.settings.is_host:
            update_pattern_files(home)
        publish(home)
