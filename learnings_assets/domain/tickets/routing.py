"""Decides whether an item or a pattern becomes a new ticket, a note, a reopening or nothing.

It files none.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from msgspec.structs import replace

from learnings_assets.domain.ledger import Filing, Match, Readback, Review
from learnings_assets.domain.patterns import Pattern
from learnings_assets.domain.proposals import Proposal
from learnings_assets.domain.tickets.ids import named_ticket
from learnings_assets.domain.tickets.ticket import (
    RECURRING,
    FilingRule,
    Hold,
    Source,
    Ticket,
    headline,
    is_skill,
    title_of,
)
from learnings_assets.domain.tickets.tracker import Board, Existing, bare_key

Matter = Sequence[Source]  # items that say the same, oldest first
DISMISSED = "a person dismissed it"  # the `tickets` view has these words too
NOT_THERE = "the ticket that it names is not in the project's tracker"
_RANKS = {"file": 0, "review": 1, "skip": 2}


@dataclass(frozen=True)
class History:
    """Earlier decisions on items: people's reviews, and a model's matches with existing tickets."""

    reviews: Sequence[Review]  # oldest first
    matches: dict[str, Match]  # by item
    orphans: Mapping[tuple[str, str], str]  # by session and type: a ticket whose item was reworded
    themes: Mapping[str, str]  # by item: the ticket of the pattern that it is evidence of

    @cached_property
    def _reviews(self) -> dict[str, tuple[int, Review]]:
        return {
            name: (number, review)
            for number, review in enumerate(self.reviews)
            for name in (bare_key(review.ticket_id), *review.item_ids)
        }

    def is_dismissed(self, source: Source) -> bool:
        return source.item_id in self._reviews and self._reviews[source.item_id][1].decision == "dismiss"

    def review(self, ticket: Ticket) -> Review | None:
        """Return the latest review that applies to a ticket. A decision on an item holds for its repeats."""
        is_first = not ticket.pattern and ticket.purpose in ("new", "remark")
        names = [bare_key(ticket.ticket_id), *(source.item_id for source in ticket.sources if is_first)]
        found = [self._reviews[name] for name in names if name in self._reviews]
        return max(found, key=lambda entry: entry[0])[1] if found else None


def source_of(matter: Matter) -> Source:
    """Return the item that represents a matter: unresolved first, then by verdict, and hearsay last."""
    return min(matter, key=lambda s: (bool(s.ending), _RANKS[s.verdict], s.item.is_hearsay))


@dataclass(frozen=True)
class Router:
    """Decides which ticket, note or reopening each matter and pattern of one project leads to."""

    board: Board
    history: History
    filings: Mapping[str, Filing]  # the latest of each, by bare key
    standing: Callable[[Existing], Readback]
    sources: Mapping[str, Source]  # by item
    rule: FilingRule
    reviews_everything: bool
    is_outside: bool  # the tracker is not the archive

    @cached_property
    def receipts(self) -> dict[str, Filing]:
        """Map each item id to the filed ticket or note that reported it."""
        return {name: f for f in self.filings.values() if f.state == "filed" for name in f.item_ids}

    def receipt(self, matter: Matter) -> Filing | None:
        return next((self.receipts[s.item_id] for s in matter if s.item_id in self.receipts), None)

    @cached_property
    def _replacements(self) -> dict[str, str]:
        """Map the name of a ticket that the tracker lacks to the one that a person had filed in its place."""
        return {
            name.rpartition("/")[2]: filing.target
            for filing in self.filings.values()
            if filing.state == "filed" and filing.type in ("bug", "task") and filing.source_id in self.sources
            if (name := self.name_in([self.sources[filing.source_id]]))
        }

    def target_of(self, matter: Matter) -> Existing | None:
        """Return the existing ticket that a matter is about, if any."""
        if name := self.name_in(matter):
            return self.board.named(name) or self.board.named(
                self._replacements.get(name.rpartition("/")[2], "")
            )
        return self._best_match(matter, source_of(matter))

    def for_matter(self, matter: Matter) -> Ticket | None:
        """Return the ticket, note or reopening for a matter, with any hold, or None if it needs none."""
        if receipt := self.receipt(matter):
            return self._follow_up(matter, receipt)
        source = source_of(matter)
        sources = (source, *(other for other in matter if other is not source))
        kind = source.item.kind
        new = Ticket(
            matter[0].key,
            self.board.project,
            "bug" if kind == "problem" else "task",
            title_of(source),
            sources,
        )
        if self.board.ours(new.ticket_id):
            return new  # it only lacks its receipt
        review = self.history.review(new)
        if source.verdict == "skip" and not review:
            return None
        name, target = self.name_in(matter), self.target_of(matter)
        if kind == "decision" and not target:
            return None
        ticket, hold = new, None
        if target:
            ticket, hold = self._note_or_reopening(
                replace(new, purpose="remark"), target, is_named=bool(name)
            )
        elif name and not self.board.is_foreign(name) and not (review and review.decision == "accept"):
            ticket, hold = replace(new, type="note", purpose="remark", target=name), ("waiting", NOT_THERE)
        if source.ending:
            return replace(ticket, target="", hold=("dismissed", source.ending))
        if any(other.is_handled_elsewhere for other in matter):
            hold = "dismissed", "a summary that arrived already processed has it"
        return self._apply_holds(ticket, hold, self._review_reason(ticket))

    def for_pattern(
        self, pattern: Pattern, evidence: Sequence[Source], doubt: str, proposal: Proposal | None
    ) -> Iterator[Ticket]:
        """Yield a pattern's ticket or note, if it needs one. `doubt`, if given, sends it to review."""
        latest = sorted(
            evidence,
            key=lambda source: (source.item.is_hearsay, -source.claim.day.toordinal(), -source.claim.order),
        )
        prefix = "Skill: " if is_skill(evidence) else RECURRING
        title = prefix + headline(pattern.title or pattern.description)
        key = f"{pattern.pattern_id} {pattern.origin}"
        ticket = Ticket(
            key, self.board.project, "task", title, tuple(latest), pattern=pattern, proposal=proposal
        )
        if any(map(self.history.is_dismissed, evidence)):
            doubt = "a person dismissed some of its evidence"
        shared = self.shared_ticket(evidence)
        if pattern.status == "actioned":  # and it has stopped
            for target in (
                t for name in pattern.tickets if (t := self.board.named(name)) and t.status == "open"
            ):
                title = f"May be done: {headline(target.title)}"
                yield replace(
                    ticket,
                    key=f"{key} stopped",
                    type="note",
                    title=title,
                    purpose="closing",
                    target=target.id,
                )
        elif self.board.ours(ticket.ticket_id):
            yield ticket
        elif pattern.outcome and not pattern.outcome.cases_after:
            return
        elif not shared:
            yield self._apply_holds(ticket, None, doubt)
        elif pattern.lines:
            yield self._apply_holds(replace(ticket, type="note", target=shared.id), None, doubt)

    def shared_ticket(self, evidence: Sequence[Source]) -> Existing | None:
        """Return an open ticket that was filed for some of the evidence, or that all of it names."""
        receipts = (self.receipt([source]) for source in evidence)
        own = [self.board.target_of(r) for r in receipts if r and r.type in ("bug", "task")]
        found = {
            self.board.target_of(receipt)
            if (receipt := self.receipt([s]))
            else self.name_in([s]) and self.target_of([s])
            for s in evidence
        }
        return next(
            (t for t in [*own, *(found if len(found) == 1 else ())] if t and t.status == "open"), None
        )

    def name_in(self, matter: Matter) -> str | None:
        """Return the id of the ticket that a matter names, if any.

        Discoveries, workflow items and successes name none: a change to CLAUDE.md or a skill is a ticket of
        its own, whichever one it came up in.
        """
        for source in matter if matter[0].item.kind not in ("discovery", "workflow", "success") else ():
            if name := named_ticket(source.item, source.tickets):
                return name
            if mentioned := self.board.mentioned(source.item.text):
                return mentioned.id
        return None

    def _best_match(self, matter: Matter, source: Source) -> Existing | None:
        """Return the ticket that a model matched, or else its pattern's, or one with nearly its title.

        A decision that no model has compared goes to its session's ticket, if there is only one.
        """
        matches = [self.history.matches[s.item_id] for s in matter if s.item_id in self.history.matches]
        if judged := next(filter(None, (self.board.named(match.ticket) for match in matches)), None):
            return judged
        if source.item.kind != "decision":
            themes = (self.board.named(self.history.themes.get(s.item_id, "")) for s in matter)
            if shared := next((ticket for ticket in themes if ticket and ticket.status == "open"), None):
                return shared
            return self.board.alike([title_of(source), headline(source.item.text), source.item.text])
        return self.board.named(source.tickets[0]) if len(source.tickets) == 1 and not matches else None

    def _note_or_reopening(
        self, ticket: Ticket, target: Existing, is_named: bool
    ) -> tuple[Ticket, Hold | None]:
        """Turn `ticket` into a note on `target` or its reopening, and return it with any hold."""
        note, item = replace(ticket, type="note", target=target.id), ticket.sources[0].item
        if target.status == "open" or (item.kind == "decision" and target.status == "closed"):
            return note, None
        closed, last = self.standing(target), max(ticket.sources, key=lambda source: source.claim.order)
        assert closed.closed_at and closed.closed_on
        if target.status == "rejected" or not item.is_loose_end:
            return note, ("dismissed", "a closed ticket already has it")
        if closed.closed_at > last.ended_at if last.ended_at else closed.closed_on > last.claim.day:
            return note, ("dismissed", "its ticket was closed after the session")
        if is_named and not any(source.item.kind == "incomplete" for source in ticket.sources):
            return note, None
        reopening = replace(note, type="reopen")
        if not is_named:
            return reopening, ("review", "it is like a ticket that was closed")
        if not last.ended_at and closed.closed_on == last.claim.day:
            return reopening, ("review", "its ticket was closed on the day of the session")
        return reopening, None

    def _follow_up(self, matter: Matter, receipt: Filing) -> Ticket | None:
        """Return a note or a reopening for a filed matter that has since been resolved or seen again."""
        target, source = self.board.target_of(receipt), source_of(matter)
        project = self.board.project
        if not target or source.item.kind in ("decision", "success"):
            return None
        review = self.history.review(Ticket(matter[0].key, project, "note", "", tuple(matter)))
        if review and review.decision == "dismiss":
            return None
        if source.ending:
            return self._closing_note(source, receipt, target) if target.status == "open" else None
        told = {(s.claim.session_id, s.claim.day) for s in matter if s.item_id in self.receipts}
        fresh = tuple(
            s
            for s in matter
            if (s.claim.session_id, s.claim.day) not in told
            and not (s.item.is_hearsay or s.is_handled_elsewhere)
        )
        if not fresh:
            return None
        title = f"Seen again: {headline(receipt.title.removeprefix('Seen again: '))}"
        repeat = Ticket(f"{fresh[0].item_id} again", project, "note", title, fresh, "repeat")
        ticket, hold = self._note_or_reopening(repeat, target, is_named=bool(self.name_in(fresh)))
        doubt = (
            source_of(fresh).reason if ticket.type == "reopen" and source_of(fresh).verdict != "file" else ""
        )
        return self._apply_holds(ticket, hold, doubt)

    def _closing_note(self, source: Source, receipt: Filing, target: Existing) -> Ticket | None:
        """Return the note that proposes closing a ticket, since a commit or a later item has settled it."""
        if found := source.ending_commit:
            fix, cause = replace(source, claim=replace(source.claim, day=found.day)), "a commit"
        elif source.resolved_by and source.resolved_by in self.sources:
            fix = self.sources[source.resolved_by]
            cause = fix.claim.session_id  # one note, however much it settles there
        else:
            return None
        title = f"May be done: {headline(receipt.title)}"
        closing = Ticket(
            f"{target.id} done in {cause}", self.board.project, "note", title, (fix,), "closing", target.id
        )
        return self._apply_holds(closing, None, "")

    def _review_reason(self, ticket: Ticket) -> str:
        """Return why a ticket needs a person's review, or ""."""
        source = ticket.sources[0]
        if source.doubt:
            return source.doubt
        if source.verdict != "file":
            return source.reason or "the analyst was unsure of it"
        if orphan := self.history.orphans.get((source.claim.session_id, ticket.type)):
            return f"it may be a rewording of {orphan}"
        match = self.history.matches.get(source.item_id)
        return "the analyst did not compare it with the tracker" if match and not match.is_answered else ""

    def _apply_holds(self, ticket: Ticket, hold: Hold | None, doubt: str) -> Ticket:
        """Return the ticket with its final hold, if any. A person's decision comes before every rule."""
        if review := self.history.review(ticket):
            if review.decision == "dismiss":
                return replace(ticket, hold=("dismissed", DISMISSED))
            if not hold or hold[0] != "dismissed":
                return replace(
                    ticket, is_accepted=True, title=review.title or ticket.title, statement=review.text
                )
        stale = self.rule.stale(ticket.last_seen)
        if hold and hold[0] != "waiting":
            return replace(ticket, hold=(hold[0] == "review" and stale) or hold)
        if self.is_outside and any(source.claim.project != ticket.project for source in ticket.sources):
            doubt = doubt or "it comes from another project"
        if doubt := doubt or ("everything goes through review" if self.reviews_everything else ""):
            return replace(ticket, hold=hold or stale or ("review", doubt))
        trusted = [s.claim.day for s in ticket.sources if s.verdict == "file" or ticket.purpose != "new"]
        last_seen = ticket.last_seen if ticket.pattern else max(trusted, default=ticket.last_seen)
        return replace(ticket, hold=self.rule.too_old(last_seen) or hold)


def merged(tickets: Iterable[Ticket]) -> list[Ticket]:
    """Merge the notes that one session has for one ticket into one, once they are ready to be filed."""
    together: dict[object, list[Ticket]] = defaultdict(list)
    for ticket in tickets:
        is_plain = ticket.purpose == "remark" and not ticket.hold and not ticket.is_accepted
        together[(ticket.target, ticket.sources[0].claim.session_id) if is_plain else ticket.key].append(
            ticket
        )
    ordered = (sorted(notes, key=lambda note: note.type != "reopen") for notes in together.values())
    return [
        replace(notes[0], sources=tuple({s.item_id: s for note in notes for s in note.sources}.values()))
        for notes in ordered
    ]
