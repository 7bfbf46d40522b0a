"""Asks the model to group a window's items and the counted candidates by meaning.

Counting them is left to SQL.
"""

from collections.abc import Mapping, Sequence
from datetime import date

from learnings_assets.analysts.claude.asking import ModelContext, listing, with_short_ids
from learnings_assets.analysts.claude.grounding import UNKNOWN_ID, drop_unsupported
from learnings_assets.analysts.claude.schemas import PatternsReply
from learnings_assets.domain.patterns import OBSERVED_AT_SESSIONS, WORTH_FILING, Candidate, Group, Pattern
from learnings_assets.domain.sessions.session import Claim
from learnings_assets.domain.text.strings import one_line
from learnings_assets.similarity import closest

MAX_ITEMS, MAX_PATTERNS = 800, 100
_SAMPLES, _FILE_CHARACTERS, _FILES_CHARACTERS = 5, 12_000, 40_000


def find_patterns(
    context: ModelContext,
    day: date,
    window: Sequence[Claim],
    catalogue: Sequence[Pattern],
    candidates: Sequence[Candidate],
    files: Mapping[str, str],
) -> list[Group]:
    claims = with_short_ids("i", [claim for claim in window if not claim.item.is_hearsay][-MAX_ITEMS:])
    counted = with_short_ids("c", candidates)
    if not counted and len({claim.session_id for claim in claims.values()}) < (
        1 if catalogue else OBSERVED_AT_SESSIONS
    ):
        return []
    if len(catalogue) > MAX_PATTERNS:
        texts = [claim.item.text for claim in claims.values()] + [c.occurrences[0].text for c in candidates]
        catalogue = closest(
            texts, catalogue, lambda pattern: pattern.description, MAX_PATTERNS, context.embedder
        )
    known = with_short_ids("p", catalogue)
    lists = {
        "catalogue": listing(known, lambda pattern: one_line(pattern.description, 300)),
        "candidates": listing(counted, _candidate_line),
        "items": listing(claims, _line),
        "files": "\n\n".join(f"== {name}\n{text[:_FILE_CHARACTERS]}" for name, text in files.items())[
            :_FILES_CHARACTERS
        ],
    }
    groups = []
    with context.question("patterns", day.isoformat()) as question:
        reply = question.ask_unless_parked(PatternsReply, f"{day} was not searched for patterns", **lists)
        for theme in reply.themes if reply else ():
            members = tuple(claims[name].item.item_id for name in theme.items if name in claims)
            keys = tuple(counted[name].key for name in theme.items if name in counted)
            question.rejected[UNKNOWN_ID] += len(theme.items) - len(members) - len(keys)
            description, action, title, *lines = (
                drop_unsupported(one_line(text, 800), "".join(lists.values()), question.rejected)
                for text in (theme.description, theme.action, theme.title, *theme.lines[:3])
            )
            if theme.pattern in known:
                groups.append(Group(members, known[theme.pattern].pattern_id, keys=keys))
            elif theme.pattern:
                question.rejected[UNKNOWN_ID] += 1
            elif description and theme.worth >= WORTH_FILING - 1:
                proposed = tuple(line.removeprefix("- ") for line in lines if line)
                groups.append(
                    Group(
                        members,
                        None,
                        description,
                        action,
                        "",
                        one_line(title, 100),
                        theme.worth,
                        proposed,
                        keys,
                    )
                )
    return groups


def _candidate_line(candidate: Candidate) -> str:
    cases = candidate.occurrences
    said = list(dict.fromkeys(one_line(case.text, 240) for case in cases))
    remedies = list(dict.fromkeys(case.remedy for case in reversed(cases) if case.remedy))[:2]
    seen = f"{candidate.session_count} sessions of {', '.join(sorted({case.project for case in cases}))}"
    samples = said[:: -(-len(said) // _SAMPLES)] + [f"then worked: {remedy}" for remedy in remedies]
    samples += [one_line(candidate.fix, 240)] * bool(candidate.fix)
    return f"{candidate.kind} in {seen}, {cases[0].day} to {cases[-1].day}: {' | '.join(samples)}"


def _line(claim: Claim) -> str:
    details = dict(claim.item.details)
    more = (
        f" | {label}: {one_line(details[label], 240)}" for label in ("Root cause", "Fix") if label in details
    )
    return f"{claim.project} {claim.session_id[-6:]} {one_line(claim.item.described, 240)}{''.join(more)}"
