"""What the user decided: answers to the agent's questions, approved plans and standing instructions."""

import re
from collections.abc import Iterator

from learnings_assets.analysts.offline.lasting import is_passing
from learnings_assets.analysts.offline.prose import (
    capitalized,
    plain,
    sentences,
    shorten,
    shorten_at_clause,
    stands_alone,
)
from learnings_assets.analysts.offline.timeline import Timeline
from learnings_assets.domain.sessions.events import CUT, PLAN_APPROVED, Event
from learnings_assets.domain.sessions.session import Evidence, Item, ItemKind
from learnings_assets.domain.sessions.typed import typed_in

UNTITLED = " (and further steps)"  # ends the name of a plan that goes by its first step
_PLAN_TITLE = re.compile(r"(?m)^#{1,3} +(.+)")
_PLAN_LABEL = re.compile(
    r"(?i)^(?:implementation )?plan\b ?(?:[:—-]|to |for )? *|(?: [:—-])? (?:implementation )?plan$"
)
_REASONS = re.compile(
    r"(?i)(?:the )?(?:context|problem(?: statement)?|background|why|motivation|goal|summary|overview)"
)
_SECTION = re.compile(r"[A-Za-z]*|(?i:problem statement|proposed changes)")  # a heading that is no title
_RECOMMENDED = re.compile(r"(?i) ?\(recommended\)")
_OPENING = r"(?i)(?:(?:ok(?:ay)?|no|yes|also|and|but|please|actually|btw|remember|note|important)\b[,:]? )*"
_STANDING = re.compile(
    _OPENING
    + r"(?P<said>(?:(?:we|you) (?:should |must )?)?(?:always|never|(?:don't|do not) ever) (?!mind|\w+ed\b).+"
    r"|(?:from now on|going forward|in (?:the )?future|as a rule),? (?!.*\b(?:might|may|could)\b).+"
    r"|.+ (?:from now on|going forward)\W?|(?:don't|do not) use .+, use .+"
    r"|(?:in|for) this (?:repo|project|codebase),? (?:we |always |never |use ).+)"
)
_CHOICE = re.compile(
    _OPENING
    + r"(?P<said>(?:let's|lets|we'll|we will|we should|I want to|we) (?:use|go with|switch to|stick with) "
    r".+\b(?:instead of|rather than|not|because|over)\b.+"
    r"|(?:let's|lets|we'll) (?:go with|switch to|stick with|standardi[sz]e on|settle on) "
    r"(?!(?:the |a )?(?:that|this|it|those|your|option|approach|plan|first|second|last|main|master|\w\b))"
    r"(?!.*\b(?:branch|mode|option|one)\b)[^?]+"
    r"|(?:use|prefer) \S+(?: \S+)?,? (?:instead of|not|over) .+"
    r"|(?:we|I)(?:'ve| have)? decided (?:to|on|that) .+)"
)
_CHOSEN = 120  # characters. A longer answer in the user's own words is discussion, not a choice
_TYPED = 1_500  # characters. A longer prompt is mostly pasted, and pasted text is not the user's word


def plan_title(event: Event) -> tuple[str, str] | None:
    """Return the title of an approved plan and its quote, or None if the event is no such plan."""
    if event.subagent or not (
        event.kind == "plan" or (event.kind == "prompt" and event.text.startswith(PLAN_APPROVED))
    ):
        return None
    heading = _PLAN_TITLE.search(event.text[:300])
    if heading and not _SECTION.fullmatch(title := _PLAN_LABEL.sub("", plain(heading[1]))):
        return shorten(title, 200), heading[1]
    first = next((s for s in sentences(event.text) if stands_alone(s.text, 3)), None)
    if not first:
        return None
    more = UNTITLED if first.is_bullet else ""
    return shorten_at_clause(first.text, 100 if more else 200).rstrip(". ") + more, first.quote


def _plan_decision(event: Event, title: str, quote: str) -> Item:
    reasons = [s.text for s in sentences(event.text) if _REASONS.fullmatch(s.heading) and not s.is_bullet]
    why = shorten(" ".join(reason for reason in reasons[:3] if not reason.endswith(":")), 450)
    details = (("Rationale", why),) if why else ()
    evidence = (Evidence.of(event, quote),)
    return Item("decision", f"Approved the plan: {title}", evidence, "user", confidence=0.9, details=details)


def _answer_decision(event: Event) -> Iterator[Item]:
    question = shorten(plain(event.question), 240)
    chosen = shorten(plain(_RECOMMENDED.sub("", event.text)), 240)
    if not (question and chosen) or "?" in chosen or CUT in event.text:
        return
    is_discussion = len(chosen) > _CHOSEN and not any(option in event.text for option in event.options)
    if is_discussion or is_passing(f"{plain(event.question)} → {chosen}"):
        return
    picked = f", {event.text}, "
    others = [plain(_RECOMMENDED.sub("", o)) for o in event.options if f", {o}, " not in picked]
    yield Item(
        "decision",
        f"{question} → {chosen}",
        (Evidence.of(event, event.text),),
        "user",
        confidence=0.95,
        details=(("Alternatives", "; ".join(others)),) if others else (),
    )


def _instructions(event: Event) -> Iterator[Item]:
    """Yield the standing instructions and the choices that the user typed in a prompt."""
    signs: dict[ItemKind, re.Pattern[str]] = {"workflow": _STANDING, "decision": _CHOICE}
    typed = typed_in(event)
    for sentence in sentences(typed) if len(typed) <= _TYPED else ():
        for kind, sign in signs.items():
            found = sign.fullmatch(sentence.text) if len(sentence.text) <= 300 else None
            if found and stands_alone(found["said"], 3) and not is_passing(sentence.text):
                evidence = (Evidence.of(event, sentence.quote),)
                yield Item(kind, capitalized(found["said"]), evidence, "user", confidence=0.75)
                break


def decisions(timeline: Timeline) -> Iterator[Item]:
    for event in timeline.events[timeline.new : timeline.end]:
        if plan := plan_title(event):
            yield _plan_decision(event, *plan)
        elif event.kind == "answer":
            yield from _answer_decision(event)
        elif event.kind in ("prompt", "command"):
            yield from _instructions(event)
