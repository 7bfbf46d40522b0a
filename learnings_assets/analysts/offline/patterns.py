"""Patterns without a model: the same error, or nearly the same statement."""

from collections.abc import Sequence

from learnings_assets.analysts.offline.frictions.wording import TITLE_LENGTH
from learnings_assets.analysts.offline.lasting import is_passing
from learnings_assets.domain.patterns import Group, Pattern
from learnings_assets.domain.sessions.session import Claim, Item
from learnings_assets.domain.text.matching import Matcher
from learnings_assets.domain.text.strings import one_line, words
from learnings_assets.domain.tickets.ticket import headline

_ERROR, _STATEMENT = "error: ", "statement: "
_ACTIONS = {
    "problem": "Find the common cause and fix it once.",
    "decision": "Write this decision down where agents will read it, so that it is not made again.",
    "discovery": "Add this to the project's notes for agents, so that it is not discovered again.",
    "incomplete": "Finish this work or drop it: it keeps being left over.",
    "success": "Consider making this approach a skill.",
    "workflow": "Add this to the agents' standing instructions, so that it need not be repeated.",
}


def find_patterns(window: Sequence[Claim], catalogue: Sequence[Pattern]) -> list[Group]:
    themes: Matcher[tuple[str | None, list[Claim]]] = Matcher()
    found: list[tuple[str | None, list[Claim]]] = []

    def add(pattern_id: str | None, text: str, error: str) -> list[Claim]:
        found.append(theme := (pattern_id, list[Claim]()))
        themes.add(theme, text, error)
        return theme[1]

    for pattern in catalogue:
        if pattern.signature.startswith(_ERROR):
            add(pattern.pattern_id, "", pattern.signature.removeprefix(_ERROR))
        else:
            add(pattern.pattern_id, pattern.signature.removeprefix(_STATEMENT) or pattern.description, "")
    for claim in window:
        error = _error_signature(claim.item)
        if error or _can_form_pattern(claim.item):
            text = "" if error else claim.item.text
            alike = themes.matches(text, error)
            claims = alike[0][1] if alike else add(None, text, error)
            if error or not any(_is_fix_of(earlier, claim) for earlier in claims):
                claims.append(claim)
    return [group_of(pattern_id, claims) for pattern_id, claims in found if claims]


def _error_signature(item: Item) -> str:
    return item.signature if item.kind == "problem" else ""


def _is_fix_of(earlier: Claim, claim: Claim) -> bool:
    """Return whether `claim` reports an earlier loose end as done, which is not a recurrence."""
    return earlier.item.is_loose_end and not claim.item.is_loose_end and earlier.project == claim.project


def _can_form_pattern(item: Item) -> bool:
    """Return whether it would mean something if the item's text recurred.

    A commit called "Fix lint" or a to-do to "run the tests" recurs without meaning anything.
    """
    is_routine = not item.is_stated and item.kind in ("success", "incomplete", "problem")
    is_settled = not item.is_stated and (item.text.startswith("Approved the plan: ") or is_passing(item.text))
    return not (is_routine or is_settled) and len(words(item.text)) >= 2


def latest_fix(claims: Sequence[Claim]) -> str:
    """Return a sentence on the last fix that these claims have, or ""."""
    fixes = ((claim, dict(claim.item.details).get("Fix")) for claim in reversed(claims))
    return next((f"What worked in {claim.project} on {claim.day}: {fix}" for claim, fix in fixes if fix), "")


def group_of(pattern_id: str | None, claims: list[Claim]) -> Group:
    """Return claims as a group, described by the first, with the latest known fix in its action."""
    first = claims[0].item
    signature = (
        _ERROR + _error_signature(first)
        if _error_signature(first)
        else _STATEMENT + " ".join(words(first.text))
    )
    action = f"{_ACTIONS[first.kind]} {latest_fix(claims)}".strip()
    return Group(
        tuple(claim.item.item_id for claim in claims),
        pattern_id,
        first.text,
        action,
        signature,
        one_line(headline(first.text), TITLE_LENGTH),
    )
