"""Files one project's tickets, each once: intent, look-up, create, receipt. Then reads their states back."""

from collections.abc import Sequence

from msgspec.structs import replace

from learnings_assets.domain.ledger import Filing, Readback
from learnings_assets.domain.tickets.ticket import Ticket
from learnings_assets.domain.tickets.tracker import Board, Existing, Tracker, TrackerError, bare_key
from learnings_assets.domain.tickets.wording import body_of
from learnings_assets.home.home import Home

BEING_FILED = "it is being filed"


def filing_of(ticket: Ticket, earlier: Filing | None) -> Filing:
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
        self, home: Home, project: str, filings: dict[str, Filing], readbacks: dict[str, Readback]
    ) -> None:
        """`filings` are the project's, by bare key, and are kept current. `readbacks` are by ticket id."""
        self.home, self.project, self.filings, self.readbacks = home, project, filings, readbacks
        self._closings = {earlier.target: earlier for earlier in readbacks.values() if earlier.closed_at}
        self.board = Board(project)
        self.trackers: dict[str, Tracker] = {}  # by address. New tickets go to the last

    @property
    def tracker(self) -> Tracker:
        return next(reversed(self.trackers.values()))

    def open(self, former: Sequence[Tracker], current: Tracker) -> None:
        self.trackers = {tracker.address: tracker for tracker in former if tracker.address != current.address}
        self.trackers[current.address] = current
        names = [name for name, alias in self.home.settings.aliases.items() if alias == self.project]
        board = Board(
            self.project, (t for tracker in self.trackers.values() for t in tracker.tickets()), names
        )
        for intent in [f for f in self.filings.values() if f.state == "waiting" and f.tracker]:
            if found := self._look_up(board, intent):
                self._receive(intent, found)
        self.board = board

    def record(self, filings: Sequence[Filing]) -> None:
        changed = [filing for filing in filings if filing != self.filings.get(bare_key(filing.ticket_id))]
        self.home.ledger.record(changed)
        self.filings.update((bare_key(filing.ticket_id), filing) for filing in changed)

    def standing(self, ticket: Existing) -> Readback:
        """When a ticket was closed is asked once, since later changes to it would blur that."""
        if ticket.status == "open":
            return Readback("", ticket.id, "open")
        if earlier := self._closings.get(ticket.id):
            return replace(earlier, status=ticket.status)
        closed_at = min(
            self.trackers[ticket.tracker].closed_at(ticket), self.home.clock.now().replace(microsecond=0)
        )
        closed_on = closed_at.astimezone(self.home.settings.zone).date()
        return self._closings.setdefault(
            ticket.id, Readback("", ticket.id, ticket.status, closed_at, closed_on)
        )

    def read_back(self) -> None:
        """A ticket is gone only if the tracker that it was filed in has been read, and lacks it."""
        changed = []
        for filing in self.filings.values():
            earlier = self.readbacks.get(filing.ticket_id) or Readback(
                filing.ticket_id, filing.target, "open"
            )
            now = earlier
            if ticket := self.board.target_of(filing):
                now = replace(self.standing(ticket), ticket_id=filing.ticket_id)
            elif filing.state == "filed" and filing.tracker in self.trackers and earlier.status != "gone":
                now = replace(
                    earlier,
                    status="gone",
                    closed_at=None,
                    closed_on=earlier.closed_on or self.home.clock.today,
                )
            if now != earlier:
                changed.append(now)
        self.home.ledger.record(changed)

    def file(self, ticket: Ticket) -> None:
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
        self._receive(intent, found)

    def _look_up(self, board: Board, intent: Filing) -> Existing | None:
        if not intent.target:
            return board.ours(intent.ticket_id)
        target = board.named(intent.target)
        return target if target and self.trackers[target.tracker].has_note(target, intent.ticket_id) else None

    def _create(self, tracker: Tracker, ticket: Ticket, intent: Filing, target: Existing | None) -> Existing:
        body, now = body_of(ticket, intent.ticket_id, tracker.is_public), self.home.clock.now()
        if not target:
            return tracker.create(intent.ticket_id, ticket.title, body, ticket.tags, now)
        if ticket.type == "reopen" and target.status != "open":
            tracker.reopen(target)
            target = replace(target, status="open")
        tracker.add_note(target, body, now)
        return target

    def _receive(self, intent: Filing, found: Existing) -> None:
        receipt = replace(intent, state="filed", reason="", filed_on=self.home.clock.today)
        self.record([replace(receipt, tracker=found.tracker, target=found.id, location=found.location)])
        what = {"note": f"Note on {found.id}", "reopen": f"Reopened {found.id}"}.get(intent.type)
        self.home.report.count("notes added" if intent.type == "note" else "tickets filed")
        self.home.report.highlights.append(f"{what or f'Ticket {found.id}'} ({self.project}): {intent.title}")
