"""Asks the model which existing ticket each item is about, just before the items would be filed."""

from collections.abc import Sequence

from learnings_assets.analysts.claude.asking import ModelContext, listing, with_short_ids
from learnings_assets.analysts.claude.grounding import LEFT_OUT, UNKNOWN_ID
from learnings_assets.analysts.claude.schemas import MatchReply
from learnings_assets.domain.ledger import Match
from learnings_assets.domain.text.strings import one_line
from learnings_assets.domain.tickets.ticket import Source
from learnings_assets.domain.tickets.tracker import Existing
from learnings_assets.similarity import closest

_ALIKE = 100


def match(
    context: ModelContext, sources: Sequence[Source], listed: Sequence[Existing], others: Sequence[Existing]
) -> list[Match]:
    alike = closest(
        [source.item.text for source in sources],
        others,
        lambda ticket: ticket.title,
        _ALIKE,
        context.embedder,
    )
    items, tickets = (
        with_short_ids("n", sources),
        with_short_ids("t", dict.fromkeys([*listed[:_ALIKE], *alike])),
    )

    def line(source: Source) -> str:
        own = {name.rpartition("/")[2].casefold() for name in source.tickets}
        touched = ", ".join(name for name, ticket in tickets.items() if ticket.id.casefold() in own)
        return one_line(source.item.described, 400) + (
            f" (its session worked on {touched})" if touched else ""
        )

    lists = {
        "tickets": listing(tickets, lambda ticket: f"({ticket.status}) {one_line(ticket.title, 200)}"),
        "items": listing(items, line),
    }
    said: dict[str, str] = {}
    with context.question("match", sources[0].item_id) as question:
        reply = question.ask_unless_parked(MatchReply, "Some items go to review uncompared", **lists)
        for pair in reply.matches if reply else ():
            if pair.id in items and (pair.ticket is None or pair.ticket in tickets):
                said[pair.id] = tickets[pair.ticket].id if pair.ticket else ""
            else:
                question.rejected[UNKNOWN_ID] += 1
        question.rejected[LEFT_OUT] += len(items) - len(said) if reply else 0
    return [Match(source.item_id, said.get(name, ""), name in said) for name, source in items.items()]
