"""Summarizes a session's new turns one part at a time, passing on what the earlier parts found."""

import re

from msgspec.structs import replace

from learnings_assets.analysts.claude import excerpt
from learnings_assets.analysts.claude.asking import ModelContext, listing, with_short_ids
from learnings_assets.analysts.claude.grounding import Part, drop_unsupported
from learnings_assets.analysts.claude.schemas import SummaryReply
from learnings_assets.analysts.offline import summarize as offline
from learnings_assets.domain.sessions.activity import Field, stressed
from learnings_assets.domain.sessions.session import Experience, Item, Summary
from learnings_assets.domain.sessions.turns import Turns, has_dialogue
from learnings_assets.domain.text.strings import one_line, words

_EARLIER_ITEMS, _EARLIER_ENTRIES, _STEPS, _ENDING, _TOLD = 60, 3, 8, 4, 20
_SMALL_TALK = re.compile(
    r"(?i)\W*(?:hi|hello|hey|ping|test(?:ing)?|thanks?(?: you)?|ok|say (?:hi|hello)|/\w+|exit"
    r"|quit)(?: there| claude)?\W*"
)
SCRIPTED = (
    "a program wrote the prompt, so it holds no rule or decision. What the agent reports as "
    "findings are open "
    "problems; what it broke or tried in order to check them is not. Put its verdict into plain words."
)
_NOTHING = "Nothing was kept of this day's turns."


def summarize(context: ModelContext, turns: Turns) -> Summary:
    overview, experience = turns.earlier_overview, turns.earlier_experience
    if not turns.has_dialogue and turns.is_settling and has_dialogue(turns.earlier_today):
        return _summarize_ending(context, turns)
    if not turns.has_dialogue:
        return Summary(overview or _NOTHING, experience=experience)
    if _says_nothing(turns):
        return offline.summarize(turns)
    before = [*turns.earlier_days, *turns.earlier_today]
    source = "\n".join(
        text
        for e in [*before, *turns.new]
        for text in [*excerpt.texts_of(e), e.place.branch if e.place else ""]
    )
    source += f"\n{overview}\n" + "\n".join(item.text for item in turns.earlier_items)
    lead_in = excerpt.entries(before[-50:], turns.folder)
    items: list[Item] = []
    tickets: list[str] = []
    with context.question("summarize", turns.subject) as question:
        parts = list(excerpt.parts(excerpt.entries(turns.new, turns.folder)))
        for entries in parts:
            earlier = with_short_ids("e", [*turns.earlier_items, *items][-_EARLIER_ITEMS:])
            transcript = "\n".join(entry.numbered(number) for number, entry in enumerate(entries, 1))
            background = _background(
                turns, overview, experience, earlier, lead_in, turns.is_ongoing or entries is not parts[-1]
            )
            stress = _emphasis(stressed(turns.activity, context.settings.stress_threshold))
            about = transcript + "ended" * turns.is_settling
            reply = question.ask(
                SummaryReply, about, context=background, transcript=transcript, stress=stress
            )
            if reply is None:
                continue
            part = Part(entries, source, question.rejected)
            for found in reply.items:
                if item := part.item(found):
                    replaced = None if item.is_hearsay else earlier.get(found.replaces or "")
                    # What is in the archive has an id, and never changes: its successor names it.
                    item = replace(item, replaces=replaced.item_id or replaced.replaces) if replaced else item
                    items = [*(other for other in items if other is not replaced), item]
            tickets += part.tickets(reply.tickets)
            arc = reply.experience
            overview, goal, strategy, *steps = (
                drop_unsupported(one_line(text, 1500), source, question.rejected)
                for text in (reply.overview, arc.goal, arc.strategy, *arc.steps[:_STEPS])
            )
            experience, lead_in = Experience(goal, strategy, arc.outcome, tuple(steps)), entries
    told = overview or (experience and experience.goal) or _NOTHING
    return Summary(told, tuple(items), tuple(dict.fromkeys(tickets)), experience)


def _says_nothing(turns: Turns) -> bool:
    """Return whether a session is a greeting or the like, or was left before the agent had done anything."""
    if turns.earlier_days or turns.earlier_today:
        return False
    said = [event for event in turns.new if event.kind in ("prompt", "command", "answer", "plan")]
    has_acted = any(e.kind == "reply" or e.action in ("edit", "shell") for e in turns.new)
    is_small_talk = bool(said) and all(_SMALL_TALK.fullmatch(event.text) for event in said)
    is_brief = not has_acted and sum(len(event.text) for event in said) < 200
    return is_brief or (is_small_talk and not any(event.kind == "call" for event in turns.new))


def _summarize_ending(context: ModelContext, turns: Turns) -> Summary:
    """Summarize a session that ended with no new turns: reread its last events, and keep only loose ends."""
    events = turns.earlier_today
    spoken = [number for number, event in enumerate(events) if has_dialogue([event])]
    start = spoken[-_ENDING:][0]
    found = summarize(context, replace(turns, earlier_today=events[:start], new=events[start:]))
    return replace(found, items=tuple(item for item in found.items if item.is_loose_end))


def _echoed_notes(turns: Turns) -> list[str]:
    """Return the memory notes given to the session that the agent's replies may be repeating."""
    said = {word for event in turns.new if event.kind == "reply" for word in words(event.text)}
    return [text for text in turns.told if 2 * len(said & set(words(text))) >= len(set(words(text)))][:_TOLD]


def _background(
    turns: Turns,
    overview: str,
    experience: Experience | None,
    earlier: dict[str, Item],
    lead_in: list[excerpt.ExcerptLine],
    has_more: bool,
) -> str:
    """Return what the model is told besides the transcript, such as the summary so far."""
    branch = next(
        (
            e.place.branch
            for e in reversed([*turns.earlier_days, *turns.earlier_today, *turns.new])
            if e.place
        ),
        "",
    )
    told = {
        "Project": turns.project and turns.project + f", in {turns.folder}" * bool(turns.folder),
        "Branch": branch,
        "Its instruction files, which are no items unless the user repeats them": turns.instructions
        and f"\n{turns.instructions}",
        "Date": turns.day and f"{turns.day:%A %Y-%m-%d}",
        "Scripted": turns.is_scripted and SCRIPTED,
        "Topics in use": ", ".join(turns.topics),
        "Notes that the session was given, which are no new items unless the user says them again": "".join(
            f"\n- {one_line(text, 200)}" for text in _echoed_notes(turns)
        ),
        "Summarized elsewhere, and not to be retold": turns.marked_overview,
        "Overview so far": overview,
        "Goal so far": experience and experience.goal,
        "Steps so far": experience and " / ".join(experience.steps),
        "Items so far": earlier and "\n" + listing(earlier, lambda item: one_line(item.described, 240)),
        "Just before, and not to be cited": "".join(
            f"\n{entry.label}: {one_line(entry.text, 500)}" for entry in lead_in[-_EARLIER_ENTRIES:]
        ),
        "Note": has_more
        and "the session goes on after these entries, so the task in hand is not incomplete.",
    }
    return "\n".join(f"{label}: {text}" for label, text in told.items() if text)


_STRESS: dict[Field, str] = {
    "decisions": "decisions, with their rationale and alternatives",
    "errors": "errors, with root cause, fix and verification",
    "discoveries": "what was learned about the code or its tools",
    "incomplete": "what is left to do",
    "successes": "what was finished, and how it was checked",
    "workflow": "standing instructions",
    "configuration": "decisions on settings, and their reasons",
    "tests": "what the tests cover, and what they showed",
    "findings": "what a review found, and whether it was dealt with",
}


def _emphasis(fields: list[Field]) -> str:
    """Return the sentence that tells the model which fields matter most."""
    if not fields:
        return ""
    return f"For this kind of session, take most care over: {'; '.join(_STRESS[name] for name in fields)}."
