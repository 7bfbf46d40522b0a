"""The known patterns, and the evidence that is added to them. Each piece is evidence of one pattern, once."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import date
from functools import partial

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from learnings_assets.analysts.offline.frictions.wording import group_of
from learnings_assets.analysts.offline.patterns import latest_fix
from learnings_assets.archive.patterns import (
    Mention,
    new_pattern,
    parse_pattern,
    pattern_path,
    with_evidence,
    with_proposal,
)
from learnings_assets.domain.errors import MalformedError
from learnings_assets.domain.ledger import Occurrence, Scan, Sighting
from learnings_assets.domain.patterns import OBSERVED_AT_SESSIONS, Candidate, Group, Pattern, numbered
from learnings_assets.domain.sessions.session import Claim
from learnings_assets.domain.text.redaction import redact
from learnings_assets.files import write_atomically
from learnings_assets.git import ask_git
from learnings_assets.home.ledger import Ledger
from learnings_assets.home.model_client import ModelClient
from learnings_assets.home.paths import Paths
from learnings_assets.home.run_report import RunReport
from learnings_assets.pipeline.patterns.files import PatternFiles
from learnings_assets.warehouse.database import Warehouse

_MOST_CANDIDATES = 40  # that are judged in a night


class _StoredPattern(Struct):
    pattern: Pattern
    path: str


class Friction(Struct, frozen=True):
    """An occurrence, with the item that says the same and the pattern that either is evidence of."""

    occurrence: Occurrence
    twin_id: str | None
    is_new: bool
    pattern_id: str


class Catalogue:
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
        self.unsaved: dict[str, list[tuple[Mention | None, Sighting]]] = defaultdict(list)  # by pattern id
        self.twins: dict[str, Claim] = {}  # by occurrence. They go where it goes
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
            self.ledger.record(
                entry
                for entry in intended
                if (entry.pattern_id, entry.item_id) in written
                or (entry.item_id.startswith("occ-") and entry.pattern_id in self.patterns)
            )
        self.intent_file.unlink()

    def save(self, done: list[Scan]) -> None:
        """Write the new evidence, then record the scans in `done` and empty that list.

        Lines are written before their sightings, since a sighting without a line means that the line was
        taken out.
        """
        for pattern_id, found in self.unsaved.items():
            mentions, sightings = [mention for mention, _ in found if mention], [one for _, one in found]
            write_atomically(self.intent_file, msgspec.json.encode(sightings))
            if pattern_id in self.path_by_id:
                self.files.edit(
                    self.path_by_id[pattern_id], partial(_extended, self.patterns[pattern_id], mentions)
                )
            elif pattern_id:
                self.path_by_id[pattern_id] = pattern_path(pattern_id)
                text = with_evidence(new_pattern(self.patterns[pattern_id]), mentions)
                write_atomically(self.archive / self.path_by_id[pattern_id], text)
            self.ledger.record(sightings)
            self.intent_file.unlink()
        has_news = bool(done or self.unsaved)
        self.unsaved.clear()
        if has_news:
            self.files.update_all()
            self.ledger.record(done)
            done.clear()

    def take_in(self, frictions: Sequence[Friction], claims: Sequence[Claim]) -> list[Candidate]:
        """Add new occurrences of known frictions to their patterns, and return the other frictions.

        One that was judged to be no pattern comes back when it has doubled.
        """
        by_id, by_key = {claim.item.item_id: claim for claim in claims}, defaultdict(list)
        for friction in frictions:
            by_key[friction.occurrence.key].append(friction)
            if friction.twin_id in by_id and friction.is_new:
                self.twins[friction.occurrence.occurrence_id] = by_id[friction.twin_id]
        signatures = {pattern.signature: name for name, pattern in self.patterns.items()}
        candidates = []
        for held in by_key.values():
            whole, new = (
                Candidate(tuple(f.occurrence for f in held if f.is_new or is_all)) for is_all in (True, False)
            )
            known = Counter(f.pattern_id for f in held if f.pattern_id)
            name = max(known, key=known.__getitem__, default="") or signatures.get(
                f"error: {held[0].occurrence.signature}", ""
            )
            if name in self.patterns and self._can_be_edited(name):
                if not self.patterns[name].friction:  # it was found among items
                    self.patterns[name] = replace(
                        self.patterns[name],
                        friction=whole.kind,
                        lines=self.patterns[name].lines or group_of(whole).lines,
                    )
                self._add_occurrences(name, new)
            elif not name and 2 * len(new.occurrences) >= len(held):
                twins = (by_id[f.twin_id] for f in held if f.twin_id in by_id)
                candidates.append(replace(whole, fix=latest_fix(list(twins))))
            else:
                for one in new.occurrences:
                    self.twins.pop(one.occurrence_id, None)
        return sorted(candidates, key=lambda candidate: -candidate.session_count)[:_MOST_CANDIDATES]

    def scan(
        self,
        model: ModelClient,
        day: date,
        window: list[Claim],
        candidates: Sequence[Candidate],
        files: Mapping[str, str],
    ) -> None:
        """Have the analyst group a window's items, and these candidates, into patterns."""
        taken = self.sighted.union(claim.item.item_id for claim in self.twins.values())
        unsighted = {claim.item.item_id: claim for claim in window if claim.item.item_id not in taken}
        waiting = {candidate.key: candidate for candidate in candidates}
        if not unsighted and not waiting:
            return
        for group in model.consult().find_patterns(
            day, list(unsighted.values()), list(self.patterns.values()), candidates, files
        ):
            claims = [unsighted.pop(item_id) for item_id in group.item_ids if item_id in unsighted]
            counted = [waiting.pop(key) for key in group.keys if key in waiting]
            pattern_id = group.pattern_id or ""
            if not self._can_be_edited(pattern_id):
                continue
            if pattern_id not in self.patterns:
                if not counted and len({claim.session_id for claim in claims}) < OBSERVED_AT_SESSIONS:
                    continue
                pattern_id = self._create(group, counted[0].kind if counted else "")
            for claim in claims:
                self._add_item(pattern_id, claim, day)
            for candidate in counted:
                self._add_occurrences(pattern_id, candidate)
        for one in (one for candidate in waiting.values() for one in candidate.occurrences):
            self.unsaved[""].append((None, Sighting("", one.occurrence_id, day)))

    def _can_be_edited(self, pattern_id: str) -> bool:
        if path := self.unreadable.get(pattern_id):
            warning = f"New evidence was not added to {path}, which cannot be read."
            self.report.warnings += [warning] * (warning not in self.report.warnings)
        return not path

    def _add_item(self, pattern_id: str, claim: Claim, noticed_on: date) -> None:
        name = claim.item.item_id
        if name not in self.sighted:
            mention = Mention(claim.day, claim.project, claim.session_id, claim.item.text, name)
            self.unsaved[pattern_id].append((mention, Sighting(pattern_id, name, noticed_on)))
            self.sighted.add(name)

    def _add_occurrences(self, pattern_id: str, candidate: Candidate) -> None:
        """Add each occurrence, under the line of its twin if it has one."""
        for one in candidate.occurrences:
            if twin := self.twins.get(one.occurrence_id):
                self._add_item(pattern_id, twin, one.day)
            mention = None if twin else Mention(one.day, one.project, one.session_id, one.text)
            self.unsaved[pattern_id].append((mention, Sighting(pattern_id, one.occurrence_id, one.day)))

    def _create(self, group: Group, friction: str) -> str:
        self.last_number += 1
        name, texts = numbered(self.last_number), (group.description, group.action, group.signature)
        description, action, signature = map(redact, texts)
        self.patterns[name] = Pattern(
            name,
            "observation",
            description,
            action,
            signature,
            title=redact(group.title),
            worth=group.worth,
            friction=friction,
            lines=tuple(map(redact, group.lines)),
        )
        return name


def _extended(pattern: Pattern, mentions: Sequence[Mention], text: str) -> str:
    """Return a pattern's text with more evidence, and with its proposal if that is new."""
    if pattern.friction and not parse_pattern(text, "")[0].friction:
        text = with_proposal(text, pattern.friction, pattern.lines)
    return with_evidence(text, mentions)
