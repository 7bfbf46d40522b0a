"""Keeps each pattern's file in step with its evidence, its ticket and a person's decisions."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Self

from msgspec import Struct

from learnings_assets import frontmatter
from learnings_assets.archive.patterns import Mention, parse_pattern, with_evidence, with_remark, with_section
from learnings_assets.domain.errors import LearningsError
from learnings_assets.domain.ledger import Actioning
from learnings_assets.domain.patterns import Outcome
from learnings_assets.domain.text.markdown import inert
from learnings_assets.domain.text.redaction import redact
from learnings_assets.domain.text.strings import one_line
from learnings_assets.files import edit_text, to_path
from learnings_assets.home.clock import Clock
from learnings_assets.home.database import Database
from learnings_assets.home.home import Home
from learnings_assets.home.ledger import Ledger
from learnings_assets.home.run_report import RunReport
from learnings_assets.settings import Settings


class _Case(Struct):
    """One line of a pattern's evidence, with what became of its item."""

    mention: Mention
    is_recurrence: bool
    is_open: bool
    fix: str | None


class _PatternState(Struct):
    """What the tables hold for one pattern's file."""

    path: str
    cases: list[_Case]
    stale_item_ids: list[str]
    turn_count: int
    outcome: Outcome | None


@dataclass(frozen=True)
class PatternFiles:
    """Edits the archive's pattern files. Make a new one after a pull, which may replace the settings."""

    archive: Path
    settings: Settings
    clock: Clock
    database: Database
    ledger: Ledger
    report: RunReport

    @classmethod
    def of(cls, home: Home) -> Self:
        return cls(home.paths.archive, home.settings, home.clock, home.database, home.ledger, home.report)

    def edit(self, path: str, change: Callable[[str], str]) -> None:
        """Apply `change` to the text of a pattern's file.

        If a person has resolved the pattern by hand, only the file's time tells when, so that is noted first.
        """
        file = self.archive / to_path(path)
        edited_at = min(datetime.fromtimestamp(file.stat().st_mtime, self.settings.zone), self.clock.now())

        def changed(text: str) -> str:
            pattern, _ = parse_pattern(text, path)
            if (pattern.status == "resolved") != (pattern.resolved_on is not None):
                moment = self._timestamp(edited_at) if pattern.status == "resolved" else None
                text = frontmatter.updated(text, {"resolved_at": moment})
            return change(text)

        edit_text(file, changed)

    def update_all(self) -> None:
        """Bring each file's status, counts and derived sections up to date with the tables."""
        with self.database.tables() as tables:
            if not tables.rows("patterns/select_catalogue"):
                return
            self.ledger.record(tables.select(Actioning, "patterns/select_unrecorded_actionings"))
            for path in tables.column("patterns/select_undated_resolutions"):
                self.edit(path, str)
        with self.database.tables() as tables:
            states = tables.select(_PatternState, "patterns/select_pattern_standings")
        for state in states:
            with self.report.attempt(f"update {state.path}"):
                self.edit(state.path, partial(self._updated_text, state))

    def mark_actioned(self, pattern_id: str, ticket: str) -> None:
        """Record that a pattern has a ticket, in its file and in the ledger."""

        def actioned(text: str) -> str:
            tickets = list(dict.fromkeys([*frontmatter.split(text).texts("tickets_created"), ticket]))
            return frontmatter.updated(text, {"status": "actioned", "tickets_created": tickets})

        self.edit(self._path_of(pattern_id), actioned)
        self.ledger.record([Actioning(pattern_id, ticket)])

    def mark_resolved(self, pattern_id: str, note: str) -> None:
        """Record in a pattern's file that it is resolved as of now, with a person's note if there is one."""

        def resolved(text: str) -> str:
            text = frontmatter.updated(
                text, {"status": "resolved", "resolved_at": self._timestamp(self.clock.now())}
            )
            if not note.strip():
                return text
            return with_remark(text, "Resolution", f"{self.clock.today}: {redact(note)}")

        self.edit(self._path_of(pattern_id), resolved)

    def _timestamp(self, at: datetime) -> str:
        return at.astimezone(self.settings.zone).isoformat(timespec="seconds")

    def _path_of(self, pattern_id: str) -> str:
        with self.database.tables() as tables:
            found = tables.rows("lookup/select_patterns", ids=[pattern_id])
        if not found:
            raise LearningsError(
                f"No readable pattern has the id {pattern_id!r}. `learnings patterns` lists them."
            )
        return str(found[0]["path"])

    def _updated_text(self, state: _PatternState, text: str) -> str:
        pattern, _ = parse_pattern(text, state.path)
        mentions = [case.mention for case in state.cases]
        if (
            not (pattern.signature or pattern.friction)
            and not state.stale_item_ids
            and not any(m.item_id for m in mentions)
        ):
            return text  # somebody else's, and we have nothing to add
        sessions, projects = {m.session_id for m in mentions}, sorted({m.project for m in mentions})
        days = [mention.day for mention in mentions if mention.day]
        status = self.settings.promotion_rule.status(pattern.status, len(sessions), len(projects))
        recurrences = [case.mention for case in state.cases if case.is_recurrence]
        fields = {
            "first_seen": min(days, default=None),
            "last_seen": max(days, default=None),
            "occurrences": len(sessions),
            "turns": state.turn_count,
            "projects": projects,
            "recurred_on": recurrences[-1].day if recurrences else None,
        }
        description = one_line(pattern.title or pattern.description, 90)
        if status != pattern.status:
            text = frontmatter.updated(text, {"status": status})
            self.report.highlights.append(f"Pattern {pattern.pattern_id}: {description}")
        if recurrences and frontmatter.split(text).text("recurred_on") != str(recurrences[-1].day):
            self.report.highlights.append(
                f"Pattern {pattern.pattern_id} was resolved, and is back: {description}"
            )
        told = [state.outcome.text] if state.outcome else []
        if state.outcome and state.outcome.has_stopped and status != "resolved":
            told.append(f"If you agree: `learnings patterns resolve {pattern.pattern_id}`.")
            if told[-1] not in text:
                self.report.highlights.append(f"Pattern {pattern.pattern_id} has stopped: {description}")
        text = with_section(text, "Outcome", list(map(inert, told)))
        text = with_evidence(frontmatter.updated(text, fields), [], state.stale_item_ids)
        text = with_section(text, "Solved Elsewhere", list(_solved_elsewhere(state.cases)))
        return with_section(
            text, "Recurrence", [f"After it was resolved: {mention.line}" for mention in recurrences]
        )


def _solved_elsewhere(cases: list[_Case]) -> Iterator[str]:
    """Yield the fixes of other projects, if any still has the problem. Each project's latest case decides."""
    latest = {case.mention.project: case for case in cases if case.is_open or case.fix}
    if open_in := [project for project, case in latest.items() if case.is_open]:
        for project, case in latest.items():
            if case.fix and not case.is_open:
                yield inert(f"Still open in {', '.join(open_in)}. {project} solved it: {case.fix}")
