"""Turns an analyst's rating of an item into a verdict, by thresholds."""

from collections.abc import Mapping
from typing import Literal

from msgspec.structs import replace

from learnings_assets.domain.ledger import Verdict, VerdictAction
from learnings_assets.domain.sessions.session import Claim, Item

Route = Literal["decision", "incomplete", "problem", "discovery", "workflow"]
# On a scale of 1 to 5. A note on a ticket is cheap; a change to what every session reads is not.
THRESHOLDS: dict[Route, int] = {"decision": 2, "incomplete": 3, "problem": 4, "discovery": 5, "workflow": 5}
SURE_ENOUGH = 0.5


def route_of(item: Item) -> Route | None:
    """Return which threshold applies to an item, or None for a success or a resolved problem."""
    return None if item.kind == "success" or item.is_resolved else item.kind


def verdict_from_rating(
    claim: Claim, worth: int, is_remembered: bool, reason: str, thresholds: Mapping[Route, int]
) -> Verdict:
    """Return the verdict for a rating. An item just under its threshold goes to review, unless rated 1."""
    item, route = claim.item, route_of(claim.item)
    verdict = Verdict(item.item_id, claim.session_id, "skip", is_remembered, reason)
    if route is None:
        return verdict
    bar = thresholds.get(route, THRESHOLDS[route])
    if worth >= bar and item.confidence >= SURE_ENOUGH:
        return replace(verdict, action="file")
    why = f"it was rated {worth} of 5, and {bar} is filed" if worth < bar else "the analyst only inferred it"
    return (
        replace(verdict, action="review", reason=f"{why} ({reason})" if reason else why)
        if worth >= max(2, bar - 1)
        else verdict
    )


def cautious_verdict(claim: Claim, reason: str) -> Verdict:
    """Return the verdict for an unrated item.

    A loose end goes to review, and nothing is filed or remembered.
    """
    action: VerdictAction = "review" if claim.item.is_loose_end else "skip"
    return Verdict(claim.item.item_id, claim.session_id, action, False, reason)
