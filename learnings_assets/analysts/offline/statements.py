"""Finds what the agent states in its closing messages: causes, caveats and choices."""

import re
from collections.abc import Iterator, Sequence

from learnings_assets.analysts.offline.prose import (
    FAULT,
    Sentence,
    capitalized,
    is_alike,
    sentences,
    stands_alone,
)
from learnings_assets.analysts.offline.timeline import Timeline, closing_messages
from learnings_assets.domain.sessions.events import Event
from learnings_assets.domain.sessions.session import Evidence, Item

_CAUSE = re.compile(
    r"(?i)(?:the )?(?:(?:actual|real|underlying|core) )?(?:root cause|bug|problem|issue|cause"
    r"|culprit)(?: (?:is|was) that|:| (?:is|was):) (?P<said>.+)"
    r"|the (?:root cause|bug|problem|issue|culprit) (?:is|was) .+"
    r"|.{8,120} (?:failed|fails|was failing|were failing|crashed|broke) because .+"
)
_CAUSE_HEADING = re.compile(r"(?i)(?:the )?(?:root cause|bug|problem|cause)(?: was| found| analysis)?")
_FIX = re.compile(
    r"(?i)(?:the )?(?:fix|solution)(?::| (?:is|was):) (?P<said>.+)"
    r"|(?:the fix (?!needs)|I fixed (?:it|this) by ).+"
)
_FIX_HEADING = re.compile(r"(?i)(?:the )?(?:fix|solution)(?: applied)?")
_CAVEAT = re.compile(
    r"(?i)(?:(?:one |a |the )?(?:caveat|gotcha|catch)|heads.up|keep in mind|(?:it )?turns out)(?::| that"
    r"| is that| is:) (?P<said>.+)"
)
# Most notes are about the moment. One that states a constraint outlasts it.
_NOTE = re.compile(
    r"(?i)(?:note|important)(?::| that) (?P<said>.*\b(?:must|requires?|only works?"
    r"|(?:does not|doesn't) support|(?:does not|doesn't|won't) work|silently|has to be)\b.+)"
)
_CHOICE = re.compile(
    r"(?i)(?:I|we) (?:chose|opted|decided|went with|kept|used|put|left) .*\b(?:because|since|instead of"
    r"|rather than)\b.+"
)
_HEDGED = re.compile(
    r"(?i)\b(?:may|might|maybe|probably|likely|perhaps|possibly|would|if you|^if|let me|I think)\b"
)
_SPECIFIC = re.compile(r"`|\w[._/]\w|[a-z][A-Z]|\b[A-Z]{2}|\d")
_TRIVIAL = re.compile(
    r"(?i)\b(?:^I (?:was|had|forgot|accidentally)|is the same|typo|whitespace|indentation|alignment"
    r"|(?:missing|unused) (?:\S+ )?import)\b"
)
_GOES_ON = re.compile(r"(?:This|It|But|However|When|Since|As a result)\b")
_FLEETING = re.compile(r"(?i)\blines? \d|\b(?:you|your|I|my|staged|unstaged)\b")


def _statement(sentence: Sentence, sign: re.Pattern[str], heading: re.Pattern[str] | None = None) -> str:
    """Return the statement without its label, if it matches `sign` or opens a line under `heading`.

    Return "" otherwise, and if it is hedged or cannot stand alone.
    """
    if len(sentence.text) > 400:
        return ""
    if found := sign.fullmatch(sentence.text):
        text = found.groupdict().get("said") or sentence.text
    elif heading and heading.fullmatch(sentence.heading) and sentence.opens_line and not sentence.is_bullet:
        text = sentence.text
    else:
        return ""
    return capitalized(text) if stands_alone(text, 7) and not _HEDGED.search(text) else ""


def _cause(timeline: Timeline, event: Event, said: Sequence[Sentence]) -> Iterator[Item]:
    """Yield the first cause that a message states, with the sentence that completes it and the fix."""
    for number, sentence in enumerate(said):
        cause = _statement(sentence, _CAUSE, _CAUSE_HEADING)
        if not cause or cause[0] == "#" or sentence.is_bullet or _TRIVIAL.search(cause):
            continue
        evidence = [Evidence.of(event, sentence.quote)]
        for more in said[number + 1 : number + 2]:
            is_whole = more.text.endswith(".") and not _HEDGED.search(more.text)
            if (
                not more.opens_line
                and is_whole
                and _GOES_ON.match(more.text)
                and len(cause + more.text) < 450
            ):
                cause += f" {more.text}"
                evidence.append(Evidence.of(event, more.quote))
        is_named = "root cause" in f"{sentence.heading} {sentence.text[:20]}".lower()
        if is_named or (_SPECIFIC.search(cause) and FAULT.search(cause) and len(cause.split()) > 11):
            fixes = (timeline.relative(_statement(later, _FIX, _FIX_HEADING)) for later in said[number + 1 :])
            details = tuple(("Fix", fix) for fix in fixes if fix)[:1]
            text = (
                cause
                if _CAUSE.fullmatch(cause)
                else f"{'Root cause' if is_named else 'Problem found'}: {cause}"
            )
            yield Item("discovery", timeline.relative(text), tuple(evidence), confidence=0.7, details=details)
            return


def _causes(timeline: Timeline, closing: list[Event]) -> list[Item]:
    """Return the causes in closing messages. Where one is restated or corrected, keep the last version."""
    causes: list[Item] = []
    for event in closing:
        for cause in _cause(timeline, event, sentences(event.text)):
            if causes and is_alike(cause.text, causes[-1].text):
                del causes[-1]
            causes.append(cause)
    return causes


def _caveats_and_choices(timeline: Timeline, event: Event) -> Iterator[Item]:
    for sentence in sentences(event.text):
        caveat = _statement(sentence, _CAVEAT) or _statement(sentence, _NOTE)
        evidence = (Evidence.of(event, sentence.quote),)
        if _SPECIFIC.search(caveat) and not _FLEETING.search(caveat):
            yield Item("discovery", timeline.relative(caveat), evidence, confidence=0.6)
        elif choice := _statement(sentence, _CHOICE):
            yield Item("decision", timeline.relative(choice), evidence, confidence=0.6)


def statements(timeline: Timeline) -> Iterator[Item]:
    closing = list(closing_messages(timeline.events[timeline.new : timeline.end]))
    yield from _causes(timeline, closing)
    for event in closing:
        yield from _caveats_and_choices(timeline, event)
