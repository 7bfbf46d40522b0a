"""Asks the model to group a window's items by meaning. Counting them is left to SQL."""

from collections.abc import Sequence
from datetime import date

from learnings_assets.analysts.claude.asking import ModelContext, listing, with_short_ids
from learnings_assets.analysts.claude.grounding import UNKNOWN_ID, drop_unsupported
from learnings_assets.analysts.claude.schemas import PatternsReply
from learnings_assets.domain.patterns import OBSERVED_AT_SESSIONS, Group, Pattern
from learnings_assets.domain.sessions.session import Claim
from learnings_assets.domain.text.strings import one_line
from learnings_assets.similarity import closest

MAX_ITEMS, MAX_PATTERNS = 800, 100


def find_patterns(
    context: ModelContext, day: date, window: Sequence[Claim], catalogue: Sequence[Pattern]
) -> list[Group]:
    claims = with_short_ids("i", [claim for claim in window if not claim.item.is_hearsay][-MAX_ITEMS:])
    if len({claim.session_id for claim in claims.values()}) < (1 if catalogue else OBSERVED_AT_SESSIONS):
        return []
    if len(catalogue) > MAX_PATTERNS:
        texts = [claim.item.text for claim in claims.values()]
        catalogue = closest(
            texts, catalogue, lambda pattern: pattern.description, MAX_PATTERNS, context.embedder
        )
    known = with_short_ids("p", catalogue)
    lists = {
        "catalogue": listing(known, lambda pattern: one_line(pattern.description, 300)),
        "items": listing(claims, _line),
    }
    groups = []
    with context.question("patterns", day.isoformat()) as question:
        reply = question.ask_unless_parked(PatternsReply, f"{day} was not searched for patterns", **lists)
        for theme in reply.themes if reply else ():
            members = tuple(claims[name].item.item_id for name in theme.items if name in claims)
            question.rejected[UNKNOWN_ID] += len(theme.items) - len(members)
            description, action = (
                drop_unsupported(one_line(text, 800), "".join(lists.values()), question.rejected)
                for text in (theme.description, theme.action)
            )
            if theme.pattern in known:
                groups.append(Group(members, known[theme.pattern].pattern_id))
            elif theme.pattern:
                question.rejected[UNKNOWN_ID] += 1
            elif description:
                groups.append(Group(members, None, description, action))
    return groups


def _line(claim: Claim) -> str:
    details = dict(claim.item.details)
    more = (
        f" | {label}: {one_line(details[label], 240)}"
        for label in ("Root cause", "Fix", "Rationale")
        if label in details
    )
    return f"{claim.project} {claim.session_id[-6:]} {one_line(claim.item.described, 240)}{''.join(more)}"
