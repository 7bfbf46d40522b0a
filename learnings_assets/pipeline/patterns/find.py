"""Finds patterns in a rolling window. The analyst groups, and SQL counts."""

from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from datetime import date
from functools import partial

import msgspec
from msgspec import Struct

from learnings_assets.archive.patterns import Mention, new_pattern, parse_pattern, pattern_path, with_evidence
from learnings_assets.domain.errors import MalformedError
from learnings_assets.domain.ledger import Scan, Sighting
from learnings_assets.domain.patterns import OBSERVED_AT_SESSIONS, Pattern, numbered
from learnings_assets.domain.periods import DAY
from learnings_assets.domain.sessions.session import Claim
from learnings_assets.domain.text.redaction import redact
from learnings_assets.files import write_atomically
from learnings_assets.git import ask_git
from learnings_assets.home.home import Home
from learnings_assets.home.ledger import Ledger
from learnings_assets.home.model_client import ModelClient
from learnings_assets.home.paths import Paths
from learnings_assets.home.run_report import RunReport
from learnings_assets.pipeline.patterns.files import PatternFiles
from learnings_assets.settings import Settings
from learnings_assets.warehouse.database import Warehouse


class _StoredPattern(Struct):
    pattern: Pattern
    path: str


def unscanned_windows(tables: Warehouse, settings: Settings) -> list[Scan]:
    """Return the days whose window has changed since it was searched for patterns."""
    return tables.select(Scan, "patterns/select_unscanned_windows", window_days=settings.pattern_window_days)


def find_patterns(home: Home, days: Collection[date]) -> None:
    """Search the changed windows that end on these days for patterns, and write their files.

    Only the host does this.
    """
    if not home.settings.is_host:
        return
    lookback = DAY * (home.settings.pattern_window_days - 1)
    with home.writing():
        with home.database.tables() as tables:
            scans = [scan for scan in unscanned_windows(tables, home.settings) if scan.day in days]
            if not scans:
                return
            claims = tables.select(
                Claim, "items/select_claims", first=scans[0].day - lookback, last=scans[-1].day, projects=None
            )
            catalogue = _Catalogue(tables, PatternFiles.of(home), home.paths, home.ledger, home.report)
        done = []
        for scan in home.report.track("Finding patterns", scans):
            with home.report.attempt(f"find the patterns of {scan.day}", [scan.day]):
                window = [
                    claim
                    for claim in claims
                    if scan.day - lookback <= claim.day <= scan.day and not claim.is_scripted
                ]
                catalogue.scan(home.model, scan.day, window)
                done.append(scan)
                if home.model.has_model:  # too costly to repeat after a kill
                    catalogue.save(done)
        catalogue.save(done)


class _Catalogue:
    """The known patterns, and the new evidence for them that is not saved yet."""

    def __init__(
        self, tables: Warehouse, files: PatternFiles, paths: Paths, ledger: Ledger, report: RunReport
    ) -> None:
        self.files, self.archive, self.ledger, self.report = files, paths.archive, ledger, report
        known = tables.select(_StoredPattern, "patterns/select_catalogue")
        self.patterns = {entry.pattern.pattern_id: entry.pattern for entry in known}
        self.path_by_id = {entry.pattern.pattern_id: entry.path for entry in known}
        # A malformed file is read as last committed, or its theme would become a second pattern.
        self.unreadable: dict[str, str] = {}
        for path in (
            path for path in tables.column("warehouse/select_malformed_files") if path.startswith("patterns/")
        ):
            with suppress(MalformedError):
                pattern, _ = parse_pattern("\n".join(ask_git(paths.archive, "show", f"HEAD:{path}")), path)
                if self.patterns.setdefault(pattern.pattern_id, pattern) is pattern:
                    self.unreadable[pattern.pattern_id] = path
        self.unsaved: dict[str, list[tuple[date, Claim]]] = defaultdict(list)  # by pattern id
        self.sighted: set[str] = set(tables.column("patterns/select_sighted_items"))
        self.last_number: int = tables.column("patterns/select_last_pattern_number")[0]
        self.intent_file = paths.folder / "sightings.json"
        if self.intent_file.exists():
            self._record_interrupted(tables)

    def _record_interrupted(self, tables: Warehouse) -> None:
        """Record the sightings of evidence lines that a killed run had already written.

        A pattern's ticket id is made from its sightings.
        """
        written = {
            (row["pattern_id"], row["item_id"]) for row in tables.rows("patterns/select_unsighted_mentions")
        }
        with suppress(msgspec.DecodeError):
            intended = msgspec.json.decode(self.intent_file.read_bytes(), type=list[Sighting])
            self.ledger.record(entry for entry in intended if (entry.pattern_id, entry.item_id) in written)
        self.intent_file.unlink()

    def save(self, done: list[Scan]) -> None:
        """Write the new evidence, then record the scans in `done` and empty that list.

        Lines are written before their sightings, since a sighting without a line means that the line was
        taken out.
        """
        for pattern_id, found in self.unsaved.items():
            mentions = [
                Mention(c.day, c.project, c.session_id, c.item.text, c.item.item_id) for _, c in found
            ]
            sightings = [Sighting(pattern_id, claim.item.item_id, day) for day, claim in found]
            write_atomically(self.intent_file, msgspec.json.encode(sightings))
            if pattern_id in self.path_by_id:
                self.files.edit(self.path_by_id[pattern_id], partial(with_evidence, added=mentions))
            else:
                self.path_by_id[pattern_id] = pattern_path(pattern_id)
                text = with_evidence(new_pattern(self.patterns[pattern_id]), mentions)
                write_atomically(self.archive / self.path_by_id[pattern_id], text)
            self.ledger.record(sightings)
            self.intent_file.unlink()
        self.unsaved.clear()
        if done:
            self.files.update_all()
            self.ledger.record(done)
            done.clear()

    def scan(self, model: ModelClient, day: date, window: list[Claim]) -> None:
        """Have the analyst group a window's items into patterns.

        An item is evidence of one pattern, once, however many windows it is in.
        """
        unsighted = {claim.item.item_id: claim for claim in window if claim.item.item_id not in self.sighted}
        if not unsighted:
            return
        for group in model.consult().find_patterns(
            day, list(unsighted.values()), list(self.patterns.values())
        ):
            claims = [unsighted.pop(item_id) for item_id in group.item_ids if item_id in unsighted]
            pattern_id = group.pattern_id
            if pattern_id in self.unreadable:
                warning = (
                    f"New evidence was not added to {self.unreadable[pattern_id]}, which cannot be read."
                )
                self.report.warnings += [warning] * (warning not in self.report.warnings)
                continue
            if pattern_id not in self.patterns:
                if len({claim.session_id for claim in claims}) < OBSERVED_AT_SESSIONS:
                    continue
                pattern_id = self._create(group.description, group.action, group.signature)
            self.unsaved[pattern_id] += [(day, claim) for claim in claims]
            self.sighted.update(claim.item.item_id for claim in claims)

    def _create(self, description: str, action: str, signature: str) -> str:
        self.last_number += 1
        pattern = Pattern(
            numbered(self.last_number), "observation", redact(description), redact(action), redact(signature)
        )
        self.patterns[pattern.pattern_id] = pattern
        return pattern.pattern_id
