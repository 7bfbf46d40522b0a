"""Finds patterns in a rolling window. The analyst groups, and SQL counts."""

from collections.abc import Collection
from datetime import date

from msgspec import Struct
from msgspec.structs import replace

from learnings_assets.archive.patterns import Mention, Standing, parse_pattern, pattern_path, render_pattern
from learnings_assets.domain.ledger import Scan, Sighting
from learnings_assets.domain.patterns import OBSERVED_AT_SESSIONS, Pattern, PromotionRule, numbered
from learnings_assets.domain.periods import DAY
from learnings_assets.domain.redaction import redact
from learnings_assets.domain.sessions import Claim
from learnings_assets.domain.text import one_line
from learnings_assets.files import decode, to_path, write_atomically
from learnings_assets.pipeline.home import Home
from learnings_assets.warehouse.database import Warehouse


class _Counted(Struct):
    path: str
    standing: Standing
    mentions: list[Mention]


def promotion_rule(home: Home) -> PromotionRule:
    return PromotionRule(home.settings.pattern_sessions, home.settings.pattern_projects)


def unscanned_windows(home: Home, tables: Warehouse) -> list[Scan]:
    return tables.select(Scan, "select_unscanned_windows", window_days=home.settings.pattern_window_days)


def find_patterns(home: Home, days: Collection[date]) -> None:
    if not home.settings.is_host:
        return
    reach = DAY * (home.settings.pattern_window_days - 1)
    with home.writing():
        with home.tables() as tables:
            scans = [scan for scan in unscanned_windows(home, tables) if scan.day in days]
            if not scans:
                return
            claims = tables.select(
                Claim, "select_claims", first=scans[0].day - reach, last=scans[-1].day, projects=None
            )
            catalogue = _Catalogue(home, tables)
        done = []
        for scan in home.journal.track("Finding patterns", scans):
            with home.journal.attempt(f"find the patterns of {scan.day}"):
                catalogue.scan(
                    scan.day, [claim for claim in claims if scan.day - reach <= claim.day <= scan.day]
                )
                done.append(scan)
                if home.analyst.model:  # too dear to do again after a kill
                    catalogue.finish(done)
        catalogue.finish(done)


class _Catalogue:
    def __init__(self, home: Home, tables: Warehouse) -> None:
        self.home = home
        self.patterns = {
            pattern.pattern_id: pattern for pattern in tables.select(Pattern, "select_catalogue")
        }
        self.sighted: set[str] = set(tables.column("select_sighted_items"))
        self.last_number: int = tables.column("select_last_pattern_number")[0]

    def finish(self, done: list[Scan]) -> None:
        """Only once the files are in step is a scan done."""
        if done:
            _update_files(self.home)
            self.home.record(done)
            done.clear()

    def scan(self, day: date, window: list[Claim]) -> None:
        """An item is evidence of one pattern, once, however many windows it is in."""
        unsighted = {claim.item.item_id: claim for claim in window if claim.item.item_id not in self.sighted}
        if not unsighted:
            return
        for group in self.home.analyst.find_patterns(
            day, list(unsighted.values()), list(self.patterns.values())
        ):
            claims = [unsighted.pop(item_id) for item_id in group.item_ids if item_id in unsighted]
            pattern_id = group.pattern_id
            if pattern_id not in self.patterns:
                if len({claim.session_id for claim in claims}) < OBSERVED_AT_SESSIONS:
                    continue
                pattern_id = self._create(group.description, group.action, group.signature)
            self.home.record(Sighting(pattern_id, claim.item.item_id, day) for claim in claims)
            self.sighted.update(claim.item.item_id for claim in claims)

    def _create(self, *texts: str) -> str:
        self.last_number += 1
        pattern = Pattern(numbered(self.last_number), "observation", *map(redact, texts))
        write_atomically(
            self.home.archive / pattern_path(pattern.pattern_id), render_pattern(pattern, Standing(), [])
        )
        self.patterns[pattern.pattern_id] = pattern
        return pattern.pattern_id


def _update_files(home: Home) -> None:
    with home.tables() as tables:
        counted = tables.select(_Counted, "select_pattern_standings")
    for entry in counted:
        file = home.archive / to_path(entry.path)
        text = decode(file.read_bytes())
        pattern, _ = parse_pattern(text, entry.path)
        if not entry.mentions and not pattern.signature:
            continue  # somebody else's, and we have nothing to add
        standing = entry.standing
        status = promotion_rule(home).status(pattern.status, standing.session_count, len(standing.projects))
        write_atomically(
            file, render_pattern(replace(pattern, status=status), standing, entry.mentions, text)
        )
        if status != pattern.status:
            home.journal.highlights.append(
                f"Pattern {pattern.pattern_id}: {one_line(pattern.description, 90)}"
            )
