"""Asks the model for a period's narrative, written from the level below.

The model only selects decisions, so they keep their words and tags.
"""

from learnings_assets.analysts.claude.asking import ModelContext, listing, with_short_ids
from learnings_assets.analysts.claude.grounding import UNKNOWN_ID, drop_unsupported
from learnings_assets.analysts.claude.schemas import NarrativeReply
from learnings_assets.domain.changes.change import without_merge_status
from learnings_assets.domain.rollups import MAX_LINES, SPANS, Brief, Narrative, decision_line
from learnings_assets.domain.sessions.session import Claim
from learnings_assets.domain.text.strings import fingerprint, one_line

MAX_PARAGRAPHS = 12
_MOST_SHOWN = 300  # lines of each sort
_MOST_CHANGES = 60
_UNTOLD = "The analyst gave no usable account of this period."


def _outcome_line(claim: Claim) -> str:
    fix = dict(claim.item.details).get("Fix")
    return f"{claim.project}: {claim.item.described}" + (f" Fix: {one_line(fix, 240)}" if fix else "")


def narrate(context: ModelContext, brief: Brief) -> Narrative:
    if len(brief.parts) == 1 and brief.parts[0].analyst.startswith("claude"):  # there is nothing to condense
        only = brief.parts[0]
        return Narrative(only.story, only.narrative.outcomes, only.narrative.decisions)
    claims = [claim for claim in brief.claims if not claim.item.is_hearsay]
    accounts = [
        f"{s.project}{' (scripted)' * s.is_scripted}: {s.overview}" + (f" ({s.outcome})" if s.outcome else "")
        for s in brief.sessions
    ]
    in_changes = brief.in_changes
    results = [
        _outcome_line(claim)
        for claim in claims
        if (claim.item.kind == "success" or claim.item.is_resolved) and claim.session_id not in in_changes
    ]
    choices = [decision_line(claim) for claim in claims if claim.item.kind == "decision"]
    for part in brief.parts:
        accounts += [f"{part.period.name} {text}" for text in part.story]
        results += part.narrative.outcomes
        choices += part.narrative.decisions
    if not accounts and not results:
        return Narrative()
    sources = with_short_ids("s", accounts[:_MOST_SHOWN]) | with_short_ids("r", results[:_MOST_SHOWN])
    decisions = with_short_ids("d", choices[:_MOST_SHOWN])
    changes = with_short_ids("c", (f"{c.project}: {c.title}" for c in brief.changes[:_MOST_CHANGES]))
    material = listing(changes | sources | decisions, lambda line: one_line(line, 1200))

    name = brief.period.name
    with context.question("narrate", f"{name} {fingerprint(material, length=6)}") as question:
        reply = question.ask_unless_parked(
            NarrativeReply,
            f"The rollup of {name} has no narrative",
            span=SPANS[brief.period.level],
            material=material,
        )
        if reply is None:
            return Narrative((_UNTOLD,))
        rejected = question.rejected
        sourced = [
            result.text for result in reply.outcomes if (sources | decisions).keys() & set(result.sources)
        ]
        chosen = [decisions[name] for name in reply.decisions if name in decisions]
        rejected[UNKNOWN_ID] += len(reply.outcomes) - len(sourced) + len(reply.decisions) - len(chosen)
        paragraphs, outcomes = (
            tuple(
                filter(
                    None, (without_merge_status(drop_unsupported(text, material, rejected)) for text in texts)
                )
            )
            for texts in (reply.paragraphs[:MAX_PARAGRAPHS], sourced[:MAX_LINES])
        )
    return Narrative(paragraphs, outcomes, tuple(dict.fromkeys(chosen))[:MAX_LINES])
