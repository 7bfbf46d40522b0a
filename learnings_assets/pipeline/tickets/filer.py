"""Files one project's tickets, each exactly once, and reads their states back.

Filing records the intent, looks for the ticket, creates it if it is missing, and records the receipt.
"""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from learnings_assets.domain.ledger import Filing, Readback
from learnings_assets.domain.tickets.ticket import Ticket
from learnings_assets.domain.tickets.tracker import Board, Existing, Tracker, TrackerError, bare_key
from learnings_assets.domain.tickets.wording import body_of
from learnings_assets.home.clock import Clock
from learnings_assets.home.ledger import Ledger
from learnings_assets.home.run_report import RunReport

BEING_FILED = "it is being filed"


def filing_of(ticket: Ticket, earlier: Filing | None) -> Filing:
    """Return the ledger entry for a ticket that is held back or about to be filed."""
    state, reason = ticket.hold or ("waiting", BEING_FILED)
    return Filing(
        earlier.ticket_id if earlier else ticket.ticket_id,
        ticket.project,
        ticket.type,
        ticket.title,
        ticket.source_id,
        state,
        reason,
        last_seen=ticket.last_seen,
        target=ticket.target,
        # What a closing note or a pattern cites may yet need a ticket of its own.
        item_ids=()
        if ticket.pattern or ticket.purpose == "closing"
        else tuple(s.item_id for s in ticket.sources),
    )


class TicketFiler:
    def __init__(
        self,
        project: str,
        filings: dict[str, Filing],
        readbacks: dict[str, Readback],
        clock: Clock,
        ledger: Ledger,
        report: RunReport,
    ) -> None:
        """`filings` are the project's, by bare key, and are kept current. `readbacks` are by ticket id."""
        self.project, self.filings, self.readbacks = project, filings, readbacks
        self._clock, self._ledger, self._report = clock, ledger, report
        self._closings = {earlier.target: earlier for earlier in readbacks.values() if earlier.closed_at}
        self.board = Board(project)
        self.trackers: dict[str, Tracker] = {}  # by address. New tickets go to the last

    @property
    def tracker(self) -> Tracker:
        """The tracker that new tickets go to."""
        return next(reversed(self.trackers.values()))

    def open(self, former: Sequence[Tracker], current: Tracker, aliases: Mapping[str, str]) -> None:
        """Read the trackers' tickets, and record receipts for those that an interrupted run had filed."""
        self.trackers = {tracker.address: tracker for tracker in former if tracker.address != current.address}
        self.trackers[current.address] = current
        names = [name for name, alias in aliases.items() if alias == self.project]
        board = Board(
            self.project,
            (t for tracker in self.trackers.values() for t in tracker.tickets()),
            names,
            current.is_public,
        )
        for intent in [f for f in self.filings.values() if f.state == "waiting" and f.tracker]:
            if found := self._look_up(board, intent):
                self._record_receipt(intent, found)
        self.board = board

    def record(self, filings: Sequence[Filing]) -> None:
        """Append to the ledger those filings that have changed."""
        changed = [filing for filing in filings if filing != self.filings.get(bare_key(filing.ticket_id))]
        self._ledger.record(changed)
        self.filings.update((bare_key(filing.ticket_id), filing) for filing in changed)

    def state_of(self, ticket: Existing) -> Readback:
        """Return a ticket's status, and when it was closed.

        The tracker is asked for that time only once, since later changes to the ticket would move it.
        """
        if ticket.status == "open":
            return Readback("", ticket.id, "open")
        if earlier := self._closings.get(ticket.id):
            return replace(earlier, status=ticket.status)
        closed_at = min(
            self.trackers[ticket.tracker].closed_at(ticket), self._clock.now().replace(microsecond=0)
        )
        closed_on = closed_at.astimezone(self._clock.zone).date()
        return self._closings.setdefault(
            ticket.id, Readback("", ticket.id, ticket.status, closed_at, closed_on)
        )

    def read_back(self) -> None:
        """Record the filed tickets whose status has changed.

        A ticket is gone only if the tracker that it was filed in has been read, and lacks it.
        """
        changed = []
        for filing in self.filings.values():
            earlier = self.readbacks.get(filing.ticket_id) or Readback(
                filing.ticket_id, filing.target, "open"
            )
            now = earlier
            if ticket := self.board.target_of(filing):
                now = replace(self.state_of(ticket), ticket_id=filing.ticket_id)
            elif filing.state == "filed" and filing.tracker in self.trackers and earlier.status != "gone":
                now = replace(
                    earlier,
                    status="gone",
                    closed_at=None,
                    closed_on=earlier.closed_on or self._clock.today,
                )
            if now != earlier:
                changed.append(now)
        self._ledger.record(changed)

    def file(self, ticket: Ticket) -> None:
        """Create a ticket, note or reopening, unless the tracker already has it."""
        earlier = self.filings.get(bare_key(ticket.ticket_id))
        target = self.board.named(ticket.target) if ticket.target else None
        tracker = self.trackers[target.tracker] if target else self.tracker
        intent = replace(filing_of(ticket, earlier), tracker=tracker.address)
        if (
            earlier and earlier.tracker and earlier.type == "reopen"
        ):  # the reopening was done, and not its note
            ticket, intent = replace(ticket, type="reopen"), replace(intent, type="reopen")
        if not earlier or replace(earlier, reason=BEING_FILED) != intent:
            self.record([intent])
        try:
            found = self._look_up(self.board, intent) or self._create(tracker, ticket, intent, target)
        except TrackerError as error:
            self.record([replace(intent, reason=str(error))])
            raise
        self.board.add(found)
        self._record_receipt(intent, found)

    def _look_up(self, board: Board, intent: Filing) -> Existing | None:
        """Return the ticket that shows that this filing was already done, if there is one."""
        if not intent.target:
            return board.ours(intent.ticket_id)
        target = board.named(intent.target)
        return target if target and self.trackers[target.tracker].has_note(target, intent.ticket_id) else None

    def _create(self, tracker: Tracker, ticket: Ticket, intent: Filing, target: Existing | None) -> Existing:
        body, now = body_of(ticket, intent.ticket_id, tracker.is_public), self._clock.now()
        if not target:
            return tracker.create(intent.ticket_id, ticket.title, body, ticket.tags, now)
        if ticket.type == "reopen" and target.status != "open":
            tracker.reopen(target)
            target = replace(target, status="open")
        tracker.add_note(target, body, now)
        return target

    def _record_receipt(self, intent: Filing, found: Existing) -> None:
        receipt = replace(intent, state="filed", reason="", filed_on=self._clock.today)
        self.record([replace(receipt, tracker=found.tracker, target=found.id, location=found.location)])
        what = {"note": f"Note on {found.id}", "reopen": f"Reopened {found.id}"}.get(intent.type)
        self._report.count("notes added" if intent.type == "note" else "tickets filed")
        self._report.highlights.append(f"{what or f'Ticket {found.id}'} ({self.project}): {intent.title}")
