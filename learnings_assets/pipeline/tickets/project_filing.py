"""Decides which of one project's tickets are due, records why others are held back, and files the rest."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from msgspec.structs import replace

from learnings_assets.domain.errors import BadReplyError, DeferredError
from learnings_assets.domain.ledger import Filing, Labeling, Naming, Readback
from learnings_assets.domain.patterns import WORTH_FILING, Pattern
from learnings_assets.domain.proposals import Proposal
from learnings_assets.domain.text.redaction import redact
from learnings_assets.domain.tickets.routing import NOT_THERE, History, Matter, Router, merged, source_of
from learnings_assets.domain.tickets.ticket import (
    RECURRING,
    STALE,
    FilingRule,
    Hold,
    Source,
    Ticket,
    is_approach,
    is_skill,
)
from learnings_assets.domain.tickets.tracker import ARCHIVED, TrackerError, bare_key
from learnings_assets.home.home import Home
from learnings_assets.pipeline.patterns.files import PatternFiles
from learnings_assets.pipeline.tickets.filer import TicketFiler, filing_of
from learnings_assets.pipeline.tickets.trackers import archive_tracker, tracker_for


@dataclass
class ProjectInputs:
    """The items, patterns and earlier filings that belong to one project's tracker."""

    # Groups of items that say the same, oldest first.
    matters: dict[object, list[Source]] = field(default_factory=lambda: defaultdict(list))
    # Patterns without a ticket, each with its evidence.
    patterns: list[tuple[Pattern, list[Source]]] = field(default_factory=list)
    filings: dict[str, Filing] = field(default_factory=dict)
    readbacks: dict[str, Readback] = field(default_factory=dict)
    labels: dict[str, tuple[str, ...]] = field(default_factory=dict)  # by the tracker's id
    proposed: set[str] = field(default_factory=set)  # the keys of matters that a pattern's lines stand for


class ProjectFiling:
    def __init__(
        self,
        home: Home,
        project: str,
        inputs: ProjectInputs,
        history: History,
        sources: dict[str, Source],
        proposals: Mapping[str, Proposal],
    ) -> None:
        self.home, self.project, self.inputs = home, project, inputs
        self.history, self.sources, self.proposals = history, sources, proposals
        self.filer = TicketFiler(
            project, inputs.filings, inputs.readbacks, home.clock, home.ledger, home.report
        )
        settings = home.settings
        self.rule = FilingRule(
            home.clock.today,
            settings.filing_window_days,
            settings.tickets_per_project_per_day,
            settings.review_days,
        )
        self.uncompared: set[str] = set()
        self.tried: set[str] = set()  # bare keys. A failure may have filed it all the same

    def run(self, namings: list[Naming]) -> None:
        """File what is due, read the tickets' states back, and mark the patterns that now have a ticket."""
        home, filer, archive = self.home, self.filer, self.home.paths.archive
        try:
            tracker = tracker_for(home.settings, archive, self.project, namings, list(filer.filings.values()))
            names = sorted(
                {self.project, *(filing.project for filing in filer.filings.values() if filing.tracker)}
            )
            filer.open([archive_tracker(archive, name) for name in names], tracker, home.settings.aliases)
        except TrackerError as error:
            return self._hold_all(error)
        self._match_with_existing(self._router())
        while self._file_due():
            pass
        filer.read_back()
        self._record_labels()
        return self._mark_actioned_patterns()

    def _record_labels(self) -> None:
        """Record the changed labels of open tickets that other people have filed."""
        theirs = (ticket for ticket in self.filer.board.tickets if not ticket.key and ticket.status == "open")
        now = (Labeling(self.project, ticket.id, tuple(map(redact, ticket.labels))) for ticket in theirs)
        self.home.ledger.record(new for new in now if new.labels != self.inputs.labels.get(new.target, ()))

    def _file_due(self) -> bool:
        """File the due tickets, and return whether one was opened or reopened.

        If so, the rest may belong on that one, and must be routed again.
        """
        filer, has_opened = self.filer, False
        ready = self._hold_back(merged(self._candidates(self._router())))
        filed_today = sum(
            filing.filed_on == self.rule.today or key in self.tried for key, filing in filer.filings.items()
        )
        # When not all can be filed today, tickets go before notes, and the newest first.
        for ticket in sorted(ready, key=lambda t: (t.type == "note", -t.last_seen.toordinal())):
            key = bare_key(ticket.ticket_id)
            if key in self.tried or (has_opened and self._must_be_routed_again(ticket)):
                continue
            if not ticket.is_accepted and (hold := self.rule.too_many(filed_today)):
                if not has_opened:
                    filer.record([self._held_filing(ticket, hold)])
                continue
            filed_today += 1
            self.tried.add(key)
            with self.home.report.attempt(f"file {ticket.ticket_id} in {self.project}"):
                filer.file(ticket)
                has_opened |= ticket.type != "note"
        return has_opened

    def _must_be_routed_again(self, ticket: Ticket) -> bool:
        if target := self.filer.board.named(ticket.target):
            return ticket.type == "note" or target.status == "open"
        return not ticket.pattern and self._router().target_of(ticket.sources) is not None

    def _router(self) -> Router:
        filer = self.filer
        is_outside = not filer.trackers or not filer.tracker.address.startswith(ARCHIVED)
        reviews_everything = self.home.settings.review_everything
        return Router(
            filer.board,
            self.history,
            filer.filings,
            filer.state_of,
            self.sources,
            self.rule,
            reviews_everything,
            is_outside,
        )

    def _held_filing(self, ticket: Ticket, hold: Hold | None) -> Filing:
        return filing_of(replace(ticket, hold=hold), self.filer.filings.get(bare_key(ticket.ticket_id)))

    def _match_with_existing(self, router: Router) -> None:
        """Have a model say which existing ticket each recent item is about, once."""
        is_shared = self.project == self.home.settings.workflow_project
        # Triage has compared the items with each other, and not with patterns.
        others = [
            t
            for t in router.board.tickets
            if is_shared or not t.key or (t.status == "open" and t.title.startswith(RECURRING))
        ]
        asked = [
            source
            for matter in self.inputs.matters.values()
            if (source := source_of(matter)).verdict != "skip"
            and not (source.ending or self.rule.too_old(matter[-1].claim.day))
            and not (
                router.receipt(matter) or router.name_in(matter) or source.item_id in self.history.matches
            )
            and (any(map(router.board.named, source.tickets)) if source.item.kind == "decision" else others)
        ]
        if not asked or not self.home.model.has_model:
            return
        listed = [found for source in asked for name in source.tickets if (found := router.board.named(name))]
        self.uncompared = {source.item_id for source in asked}
        analyst = self.home.model.consult()
        try:
            for start in range(0, len(asked), analyst.items_at_once):
                matches = analyst.match(asked[start : start + analyst.items_at_once], listed, others)
                self.home.ledger.record(matches)
                self.history.matches.update((match.item_id, match) for match in matches)
                self.uncompared -= {match.item_id for match in matches}
        except (DeferredError, BadReplyError) as error:
            self.home.report.note(f"compare the items of {self.project} with its tickets", error)

    def _candidates(self, router: Router) -> Iterator[Ticket]:
        """Yield the ticket that each pattern and matter calls for, also if it is held back."""
        promoted, apart = {}, []
        for pattern, evidence in self.inputs.patterns:
            if is_approach(evidence) and not is_skill(evidence):
                continue
            doubt = _reason_to_review(pattern, evidence)
            if not pattern.lines and (matter := self._sole_matter(evidence)):
                promoted[id(matter)] = not doubt
            else:
                apart.append((pattern, evidence, doubt))
        due = set()
        for key, matter in self.inputs.matters.items():
            if promoted.get(id(matter)):  # what was below the bar once is above it as a pattern
                matter = [s if s.item.is_hearsay else replace(s, verdict="file") for s in matter]
            if (ticket := router.for_matter(matter)) and (
                key not in self.inputs.proposed or ticket.is_accepted
            ):
                is_unsure = ticket.sources[0].item_id in self.uncompared and not ticket.is_accepted
                waiting: Hold = "waiting", "it is yet to be compared with the tracker's tickets"
                due |= {key} if not ticket.hold and ticket.purpose == "new" else set()
                yield replace(ticket, hold=ticket.hold or waiting) if is_unsure else ticket
        for pattern, evidence, doubt in apart:
            # The ticket that its evidence is about to get will be the pattern's too.
            if due.isdisjoint(source.key for source in evidence):
                yield from router.for_pattern(
                    pattern, evidence, doubt, self.proposals.get(pattern.pattern_id)
                )

    def _sole_matter(self, evidence: list[Source]) -> Matter | None:
        """Return the matter that all of a pattern's evidence repeats, if any.

        Its ticket is the pattern's too.
        """
        fixes = {source.resolved_by for source in evidence}
        keys = {source.key for source in evidence if source.item_id not in fixes}
        matter = self.inputs.matters.get(keys.pop()) if len(keys) == 1 else None
        return matter if matter and matter[0].item.kind != "decision" else None

    def _hold_back(self, tickets: list[Ticket]) -> list[Ticket]:
        """Return the tickets that can be filed, and record why each of the others is not."""
        filings, ready, held = self.filer.filings, [], []
        for ticket in tickets:
            earlier = filings.get(bare_key(ticket.ticket_id))
            if earlier and earlier.state == "filed":
                continue
            if earlier and earlier.tracker not in ("", *self.filer.trackers) and not ticket.is_accepted:
                reason = f"it may already be in {earlier.tracker}, where a run began to file it"
                held.append(replace(self._held_filing(ticket, ("review", reason)), tracker=earlier.tracker))
            elif not ticket.hold:
                ready.append(ticket)
            elif (
                earlier or ticket.target or ticket.hold[0] != "dismissed" or ticket.hold[1].startswith(STALE)
            ):
                held.append(self._held_filing(ticket, ticket.hold))
                is_leaving = ticket.hold[1].startswith(STALE) and not (
                    earlier and earlier.reason.startswith(STALE)
                )
                self.home.report.count("stale candidates", is_leaving)
        current = {bare_key(ticket.ticket_id) for ticket in tickets}
        held += [
            replace(filing, state="dismissed", reason="it is no longer called for", tracker="")
            for key, filing in filings.items()
            if key not in current and filing.state in ("review", "waiting")
        ]
        self.filer.record(held)
        return ready

    def _hold_all(self, error: TrackerError) -> None:
        """Record the due tickets as waiting, because the tracker cannot be read.

        Nothing is filed, and no earlier judgement is changed. Raises `error` if a ticket waits for it.
        """
        filings, held = self.filer.filings, []
        for ticket in self._candidates(self._router()):
            earlier = filings.get(bare_key(ticket.ticket_id))
            is_due = ticket.hold in (None, ("waiting", NOT_THERE))
            if not earlier:
                hold: Hold = ticket.hold if ticket.hold and not is_due else ("waiting", str(error))
                held += [self._held_filing(ticket, hold)] if hold[0] != "dismissed" else []
            elif is_due and earlier.state != "filed" and (earlier.state == "waiting" or ticket.is_accepted):
                held.append(replace(earlier, state="waiting", reason=str(error)))
        self.filer.record(held)
        if any(filing.reason == str(error) for filing in held):
            raise error
        self.home.report.warnings.append(f"The tickets of {self.project} could not be read: {error}.")

    def _mark_actioned_patterns(self) -> None:
        router, files = self._router(), PatternFiles.of(self.home)
        own = {filing.source_id: filing for filing in self.filer.filings.values() if filing.state == "filed"}
        for pattern, evidence in (pair for pair in self.inputs.patterns if pair[0].status == "pattern"):
            matter = None if pattern.lines else self._sole_matter(evidence)
            if receipt := own.get(pattern.pattern_id) or (matter and router.receipt(matter)):
                files.mark_actioned(pattern.pattern_id, receipt.target)
            elif not pattern.lines and (shared := router.shared_ticket(evidence)):
                files.mark_actioned(pattern.pattern_id, shared.id)


def _reason_to_review(pattern: Pattern, evidence: list[Source]) -> str:
    """Return why a person must review a pattern's ticket, or "" if nobody need.

    Only the offline analyst gives a pattern a signature, and it files nothing but what was stated.
    """
    own = [source.item for source in evidence if not source.is_handled_elsewhere]
    if not own:
        return "all its summaries arrived already processed"
    faults = [s for s in evidence if s.item.kind in ("problem", "incomplete")]
    is_about_faults = not pattern.signature and 2 * len(faults) >= len(evidence)
    if is_about_faults and all(s.item.is_resolved or s.ending for s in faults):
        return "each case of it has been dealt with"
    if not pattern.signature and (pattern.worth or WORTH_FILING) < WORTH_FILING:
        return "it was rated as worth a look, not a ticket"
    if pattern.friction in ("error", "lookup") and all(item.item_id.startswith("occ-") for item in own):
        return "it was counted from tools' output"
    is_trusted = any(not item.is_hearsay and (item.is_stated or not pattern.signature) for item in own)
    return "" if is_trusted else "it was inferred from transcripts"
