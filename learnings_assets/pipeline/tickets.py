"""Turns loose ends into tickets, each filed once: intent, look-up, create, receipt."""

from collections import Counter, defaultdict

from msgspec import Struct
from msgspec.structs import replace

from learnings_assets.domain.ledger import Filing, TicketState
from learnings_assets.domain.sessions import Claim
from learnings_assets.domain.tickets import FilingRule, Ticket
from learnings_assets.pipeline.home import Home


class _LooseEnd(Struct):
    claim: Claim
    key: str
    verdict: str
    verdict_reason: str
    resolved_by: str | None
    overview: str


def file_tickets(home: Home) -> None:
    if not home.settings.is_host:
        return
    with home.writing():
        groups: dict[str, list[_LooseEnd]] = defaultdict(list)
        with home.tables() as tables:
            for loose_end in tables.select(_LooseEnd, "select_loose_ends"):
                groups[loose_end.key].append(loose_end)
            recorded = {filing.ticket_id: filing for filing in tables.select(Filing, "select_filings")}
            orphans = {
                (row["session_id"], row["type"]): row["ticket_id"]
                for row in tables.rows("select_orphaned_tickets")
            }
        desk = _Desk(home, recorded, orphans)
        # When not all can be filed today, the newest go first.
        for group in sorted(
            groups.values(), key=lambda group: (-group[-1].claim.day.toordinal(), group[0].claim.order)
        ):
            with home.journal.attempt(f"file a ticket for {group[0].key}"):
                desk.consider(group)
        for filing in desk.unconsidered.values():
            desk.note(
                replace(filing, state="dismissed", reason="its summary no longer has it as a loose end")
            )
        home.record(desk.changes)


class _Desk:
    def __init__(self, home: Home, recorded: dict[str, Filing], orphans: dict[tuple[str, str], str]) -> None:
        self.orphans = orphans
        self.home, self.recorded, self.today = home, recorded, home.today
        self.rule = FilingRule(home.settings.filing_window_days, home.settings.tickets_per_project_per_day)
        self.unconsidered = {
            key: filing for key, filing in recorded.items() if filing.state in ("review", "waiting")
        }
        self.filed_today = Counter(
            filing.project for filing in recorded.values() if filing.filed_on == self.today
        )
        # By the hash in its id, which stays the same when a project is renamed.
        self.by_hash = {ticket_id.rpartition("-")[2]: filing for ticket_id, filing in recorded.items()}
        self.changes: list[Filing] = []

    def note(self, filing: Filing) -> None:
        if filing != self.recorded.get(filing.ticket_id):
            self.changes.append(filing)

    def consider(self, group: list[_LooseEnd]) -> None:
        """`group` is a loose end and its repeats, oldest first."""
        source = min(group, key=lambda end: (end.resolved_by is not None, end.verdict != "file"))
        ticket = Ticket(source.key, (source.claim, *(end.claim for end in group if end is not source)))
        earlier = self.by_hash.get(ticket.ticket_id.rpartition("-")[2])
        if earlier and earlier.state == "filed":
            return
        self.unconsidered.pop(ticket.ticket_id, None)
        project = source.claim.project
        intent = Filing(
            ticket.ticket_id, project, ticket.type, ticket.title, source.claim.item.item_id, "waiting"
        )

        location = self.home.tracker.find(ticket) if source.verdict == "file" else None
        if not location and (held := self._hold(ticket, group, source)):
            if earlier or held[0] != "dismissed":
                self.note(replace(intent, state=held[0], reason=held[1]))
            return
        if not location:
            if earlier != (intent := replace(intent, reason="it is being filed")):
                self.home.record([intent])
            location = self.home.tracker.create(
                ticket, ticket.description(source.overview), self.home.clock()
            )
        self.home.record([replace(intent, state="filed", reason="", location=location, filed_on=self.today)])
        self.filed_today[project] += 1
        self.home.journal.tally["tickets filed"] += 1
        self.home.journal.highlights.append(f"Ticket {ticket.ticket_id} ({project}): {ticket.title}")

    def _hold(
        self, ticket: Ticket, group: list[_LooseEnd], source: _LooseEnd
    ) -> tuple[TicketState, str] | None:
        if source.resolved_by:
            return "dismissed", f"it was resolved by {source.resolved_by}"
        if skipped := next((end for end in group if end.verdict == "skip"), None):
            return "dismissed", skipped.verdict_reason
        if source.verdict == "review":
            return "review", source.verdict_reason
        if orphan := self.orphans.get((source.claim.session_id, ticket.type)):
            return "review", f"it may be a rewording of {orphan}"
        last_stated = max(end.claim.day for end in group if end.verdict == "file")
        return self.rule.hold(last_stated, self.today, self.filed_today[source.claim.project])
