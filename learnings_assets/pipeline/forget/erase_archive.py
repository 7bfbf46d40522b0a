"""Takes forgotten sessions out of the archive's files.

The ledger and the sessions' own files go last, since they tell where the rest of the text is. Each step
yields, file by file, whether it changed anything.
"""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from functools import partial
from pathlib import Path

import msgspec

from learnings_assets import frontmatter
from learnings_assets.analysts.offline.frictions import wording as frictions
from learnings_assets.analysts.offline.patterns import group_of
from learnings_assets.archive import erasing
from learnings_assets.archive.patterns import parse_pattern, with_evidence, with_section
from learnings_assets.archive.rollups import rollup_path
from learnings_assets.archive.sessions import is_named_after
from learnings_assets.domain.errors import MalformedError
from learnings_assets.domain.forgetting import REMARK, Scope, any_of
from learnings_assets.domain.ledger import Filing, Occurrence, Review, Seal
from learnings_assets.domain.patterns import Candidate, Group
from learnings_assets.domain.sessions.session import Claim
from learnings_assets.domain.tickets.tracker import ARCHIVED
from learnings_assets.files import decode_as_saved, edit_text, to_path, write_atomically
from learnings_assets.home.home import Home
from learnings_assets.home.ledger import Ledger
from learnings_assets.home.run_report import RunReport
from learnings_assets.settings import Settings
from learnings_assets.warehouse.database import Warehouse


def session_paths(tables: Warehouse, session_ids: set[str]) -> list[str]:
    """Return the archive paths of these sessions' files, including malformed ones named after them."""
    unreadable = (
        path for path in tables.column("warehouse/select_malformed_files") if path.startswith("sessions/")
    )
    named = [path for path in unreadable if any(is_named_after(path, name) for name in session_ids)]
    return [*tables.column("forget/select_session_paths", ids=sorted(session_ids)), *named]


def erase_archive(home: Home, scope: Scope) -> bool:
    """Erase all that is in `scope` from the archive, and return whether there was anything to erase."""
    with home.database.tables() as tables:
        paths = session_paths(tables, scope.session_ids)
        sealed = set(tables.column("forget/select_sealed_files"))
        linked = set(tables.column("forget/select_linked_items"))
        filings = tables.select(Filing, "tickets/select_filings")
        titled = scope.titled(filings, tables.select(Review, "tickets/select_reviews"))
        claims = (
            tables.select(Claim, "items/select_claims", first=date.min, last=date.max, projects=None)
            if scope.due_pattern_ids
            else []
        )
        cases = [
            (row["pattern_id"], msgspec.convert(row, Occurrence))
            for row in tables.rows("patterns/select_cases")
        ]
    retitled = {f.target for f in filings if f.type in ("bug", "task") and f.ticket_id in titled}
    archive = home.paths.archive
    changes = [
        *_blank_rollups(archive, home.ledger, scope, sealed),
        *_erase_from_patterns(
            archive, home.settings, home.report, scope, {claim.item.item_id: claim for claim in claims}, cases
        ),
        *_erase_from_tickets(archive, scope, retitled),
        *_erase_from_ledger(archive, scope, linked, titled),
    ]
    for path in paths:
        (archive / to_path(path)).unlink(missing_ok=True)
    return bool(paths) or any(changes)


def _blank_rollups(archive: Path, ledger: Ledger, scope: Scope, sealed: set[str]) -> Iterator[bool]:
    for period in sorted(scope.due_periods):
        for revision, file in erasing.revision_files(archive, period).items():
            path, before = rollup_path(period, revision), file.read_bytes()
            content = erasing.blanked_rollup(before, path, period, revision).encode()
            if content != before and path in sealed:  # first, or a kill would leave the seal broken for good
                sha256 = hashlib.sha256(content).hexdigest()
                ledger.record([Seal(period.level, period.start, revision, path, sha256, is_blanked=True)])
            yield write_atomically(file, content)


def _erase_from_patterns(
    archive: Path,
    settings: Settings,
    report: RunReport,
    scope: Scope,
    claims: dict[str, Claim],
    cases: list[tuple[str, Occurrence]],
) -> Iterator[bool]:
    def erased(path: str, before: str) -> str:
        """Return a pattern's text without the forgotten evidence, or "" if no evidence is left."""
        text = erasing.without_evidence(before, scope.session_ids)
        try:
            text = with_evidence(text, [], scope.item_ids)
            pattern, mentions = parse_pattern(text, path)
        except MalformedError:
            if text != before:
                report.warnings.append(f"{path} cannot be read. Check its wording yourself.")
            return text
        if text != before and not mentions:
            return ""
        if text != before and pattern.status == "pattern":
            counts = len({m.session_id for m in mentions}), len({m.project for m in mentions})
            status = settings.promotion_rule.status("observation", *counts)
            text = frontmatter.updated(text, {"status": status})
        if pattern.pattern_id in scope.due_pattern_ids:
            left = [claims[m.item_id] for m in mentions if m.item_id in claims]
            wording = group_of(None, left) if left else Group((), None, REMARK, REMARK)
            if counted := tuple(case for name, case in cases if name == pattern.pattern_id):
                wording = frictions.group_of(Candidate(tuple(c for c in counted if c.key == counted[0].key)))
            text = erasing.reworded_pattern(text, wording)
        # A fix is quoted there without its session. The host writes the others again.
        return with_section(text, "Solved Elsewhere", []) if scope.is_due else text

    for file in sorted((archive / "patterns").rglob("*.md")):
        with suppress(MalformedError):  # it is not text
            change = partial(erased, file.relative_to(archive).as_posix())
            if (before := decode_as_saved(file.read_bytes()).text) and not change(before):
                file.unlink()
                yield True
            else:
                yield edit_text(file, change)


def _erase_from_tickets(archive: Path, scope: Scope, retitled: set[str]) -> Iterator[bool]:
    erased = partial(erasing.erased_ticket, session_ids=scope.session_ids, ticket_ids=scope.due_ticket_ids)
    for file in sorted((archive / ARCHIVED).rglob("*.md")):
        with suppress(MalformedError):  # it is not text
            yield edit_text(file, partial(erased, is_retitled=file.stem in retitled))


def _erase_from_ledger(archive: Path, scope: Scope, linked: set[str], titled: set[str]) -> Iterator[bool]:
    """Blank forgotten text in the ledger.

    Reviews go last, since only they tell which titles were a person's.
    """
    ids = any_of({*scope.session_ids, *scope.item_ids, *scope.ticket_ids, *linked, *titled})
    change = partial(scope.without_text, linked=linked, titled=titled)
    for file in sorted((archive / "ledger").rglob("*.jsonl"), key=lambda file: "reviews" in file.name):
        yield write_atomically(file, erasing.erased_ledger(file.read_bytes(), ids, change))
