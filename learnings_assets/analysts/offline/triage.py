"""Verdicts without a model: it files only what a summary states, and links only the same text."""

from collections.abc import Iterator, Sequence
from functools import partial

from learnings_assets.domain.ledger import Link, Verdict
from learnings_assets.domain.sessions.session import Claim, Item
from learnings_assets.domain.text.matching import Matcher
from learnings_assets.domain.tickets.verdicts import SURE_ENOUGH


def triage(new: Sequence[Claim], known: Sequence[Claim]) -> list[Verdict | Link]:
    triaged: Matcher[Claim] = Matcher()
    for claim in known:
        triaged.add(claim, claim.item.text, claim.item.signature)
    settling: Matcher[Claim] = Matcher()
    for claim in filter(lambda claim: _can_resolve(claim.item), [*known, *new]):
        settling.add(claim, claim.item.text, claim.item.signature)

    entries: list[Verdict | Link] = []
    for claim in new:
        text, signature = claim.item.text, claim.item.signature
        entries += _links(claim, triaged.matches(text, signature), settling.matches(text, signature))
        entries.append(_verdict(claim))
        triaged.add(claim, text, signature)
    return entries


def _can_resolve(item: Item) -> bool:
    return item.kind == "success" or (item.kind == "problem" and not item.is_loose_end)


def _links(claim: Claim, alike: list[Claim], fixes: list[Claim]) -> Iterator[Link]:
    """Yield a claim's `resolves` and `repeats` links to similar claims.

    A pair is linked when the second of them is triaged, whichever of the two happened first.
    """
    item = claim.item
    for other in alike:
        if item.is_loose_end and _can_resolve(other.item) and other.order > claim.order:
            yield Link(other.item.item_id, "resolves", item.item_id)
        elif _can_resolve(item) and other.item.is_loose_end and other.order < claim.order:
            yield Link(item.item_id, "resolves", other.item.item_id)

    def is_repeated(other: Claim) -> bool:
        if not item.is_loose_end:
            return other.item.kind == item.kind and not other.item.is_loose_end
        # What comes back after a fix is a new loose end.
        earlier, later = sorted((claim.order, other.order))
        return other.item.is_loose_end and not any(earlier < fix.order < later for fix in fixes)

    if original := next(filter(is_repeated, alike), None):
        yield Link(item.item_id, "repeats", original.item.item_id)


def _verdict(claim: Claim) -> Verdict:
    item = claim.item
    verdict = partial(Verdict, item.item_id, claim.session_id)
    is_explained = item.is_resolved and not {"Fix", "Root cause"}.isdisjoint(dict(item.details))
    is_told = item.kind in ("discovery", "decision", "incomplete")  # in the agent's own words
    is_remembered = bool(item.is_stated or item.author == "user" or is_explained or is_told)
    if item.kind == "decision" and item.is_stated:
        return verdict("file", is_remembered, "a summary states it")
    if item.kind == "workflow" or (item.kind == "discovery" and item.is_stated):
        return verdict("review", is_remembered, "only a person can say whether every session should read it")
    if not item.is_loose_end:
        return verdict("skip", is_remembered, "it leaves nothing to do")
    if not item.is_stated and item.confidence < SURE_ENOUGH:
        return verdict("skip", is_remembered, "it is slight, or the work went on without it")
    if not item.is_stated:
        return verdict("review", is_remembered, "it was inferred from the transcript")
    if item.kind == "problem" and item.is_resolved is None:
        return verdict("review", is_remembered, "its summary does not say whether it is resolved")
    return verdict("file", is_remembered, "a summary states it")
