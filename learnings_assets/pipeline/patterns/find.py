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
from learnings_assets.pipeline.patterns.files import edit_pattern, update_pattern_files
from learnings_assets.settings import Settings
from learnings_assets.warehouse.database import Warehouse


class _Known(Struct):
    pattern: Pattern
    path: str


def unscanned_windows(tables: Warehouse, settings: Settings) -> list[Scan]:
    """Return the days whose window has changed since it was searched for patterns."""
    return tables.select(Scan, "patterns/select_unscanned_windows", window_days=settings.pattern_window_days)


def find_patterns(home: Home, days: Collection[date]) -> None:
    if not home.settings.is_host:
        return
    reach = DAY * (home.settings.pattern_window_days - 1)
    with home.writing():
        with home.database.tables() as tables:
            scans = [scan for scan in unscanned_windows(tables, home.settings) if scan.day in days]
            if not scans:
                return
            claims = tables.select(
                Claim, "items/select_claims", first=scans[0].day - reach, last=scans[-1].day, projects=None
            )
            catalogue = _Catalogue(home, tables)
        done = []
        for scan in home.report.track("Finding patterns", scans):
            with home.report.attempt(f"find the patterns of {scan.day}", [scan.day]):
                catalogue.scan(
                    scan.day, [claim for claim in claims if scan.day - reach <= claim.day <= scan.day]
                )
                done.append(scan)
                if home.model.has_model:  # too dear to do again after a kill
                    catalogue.finish(done)
        catalogue.finish(done)


class _Catalogue:
    def __init__(self, home: Home, tables: Warehouse) -> None:
        self.home = home
        known = tables.select(_Known, "patterns/select_catalogue")
        self.patterns = {entry.pattern.pattern_id: entry.pattern for entry in known}
        self.paths = {entry.pattern.pattern_id: entry.path for entry in known}
        # A file that a slip has made unreadable is known as last committed, or its theme would get a twin.
        self.unreadable: dict[str, str] = {}
        for path in (
            path for path in tables.column("warehouse/select_malformed_files") if path.startswith("patterns/")
        ):
            with suppress(MalformedError):
                pattern, _ = parse_pattern(
                    "\n".join(ask_git(home.paths.archive, "show", f"HEAD:{path}")), path
                )
                if self.patterns.setdefault(pattern.pattern_id, pattern) is pattern:
                    self.unreadable[pattern.pattern_id] = path
        self.found: dict[str, list[tuple[date, Claim]]] = defaultdict(list)  # and not written yet
        self.sighted: set[str] = set(tables.column("patterns/select_sighted_items"))
        self.last_number: int = tables.column("patterns/select_last_pattern_number")[0]
        self.intent = home.paths.folder / "sightings.json"
        if self.intent.exists():
            self._record_interrupted(tables)

    def _record_interrupted(self, tables: Warehouse) -> None:
        """A run ended between a file's lines and their sightings, which its ticket's id is made from."""
        written = {
            (row["pattern_id"], row["item_id"]) for row in tables.rows("patterns/select_unsighted_mentions")
        }
        with suppress(msgspec.DecodeError):
            meant = msgspec.json.decode(self.intent.read_bytes(), type=list[Sighting])
            self.home.ledger.record(entry for entry in meant if (entry.pattern_id, entry.item_id) in written)
        self.intent.unlink()

    def finish(self, done: list[Scan]) -> None:
        """A file has its lines before the ledger has their sightings: one without a line was taken out."""
        for pattern_id, found in self.found.items():
            mentions = [
                Mention(c.day, c.project, c.session_id, c.item.text, c.item.item_id) for _, c in found
            ]
            sightings = [Sighting(pattern_id, claim.item.item_id, day) for day, claim in found]
            write_atomically(self.intent, msgspec.json.encode(sightings))
            if pattern_id in self.paths:
                edit_pattern(self.home, self.paths[pattern_id], partial(with_evidence, added=mentions))
            else:
                self.paths[pattern_id] = pattern_path(pattern_id)
                text = with_evidence(new_pattern(self.patterns[pattern_id]), mentions)
                write_atomically(self.home.paths.archive / self.paths[pattern_id], text)
            self.home.ledger.record(sightings)
            self.intent.unlink()
        self.found.clear()
        if done:
            update_pattern_files(self.home)
            self.home.ledger.record(done)
            done.clear()

    def scan(self, day: date, window: list[Claim]) -> None:
        """An item is evidence of one pattern, once, however many windows it is in."""
        unsighted = {claim.item.item_id: claim for claim in window if claim.item.item_id not in self.sighted}
        if not unsighted:
            return
        for group in self.home.model.consult().find_patterns(
            day, list(unsighted.values()), list(self.patterns.values())
        ):
            claims = [unsighted.pop(item_id) for item_id in group.item_ids if item_id in unsighted]
            pattern_id = group.pattern_id
            if pattern_id in self.unreadable:
                warning = (
                    f"New evidence was not added to {self.unreadable[pattern_id]}, which cannot be read."
                )
                self.home.report.warnings += [warning] * (warning not in self.home.report.warnings)
                continue
            if pattern_id not in self.patterns:
                if len({claim.session_id for claim in claims}) < OBSERVED_AT_SESSIONS:
                    continue
                pattern_id = self._create(group.description, group.action, group.signature)
            self.found[pattern_id] += [(day, claim) for claim in claims]
            self.sighted.update(claim.item.item_id for claim in claims)

    def _create(self, description: str, action: str, signature: str) -> str:
        self.last_number += 1
        pattern = Pattern(
            numbered(self.last_number), "observation", redact(description), redact(action), redact(signature)
        )
        self.patterns[pattern.pattern_id] = pattern
        return pattern.pattern_id
