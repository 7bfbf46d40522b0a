"""Finds the loose ends that the agent states outright: listed as left, put off, or worth an issue."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from learnings_assets.analysts.offline.prose import (
    FAULT,
    Sentence,
    capitalized,
    sentences,
    shorten,
    stands_alone,
    stems,
)
from learnings_assets.analysts.offline.timeline import Timeline, closing_messages
from learnings_assets.domain.changes.steps import is_step
from learnings_assets.domain.sessions.events import Event
from learnings_assets.domain.sessions.session import Evidence, Item
from learnings_assets.domain.text.strings import words

Passage = Sequence[Sentence]  # a paragraph or a bullet
_MOST_A_MESSAGE = 5
# What is put off stays so while the session goes on. What merely remains is usually its next turn's work.
_PUT_OFF = (
    r"follow-?ups?(?: (?:work|items?|noted|needed|ideas))?|deferred(?: (?:items?|work|findings))?|future work"
    r"|out.of.scope(?: (?:observations?|findings?|items?|issues?))?|(?:left|saved) for later"
    r"|pre-?existing (?:gaps?|issues?|bugs?|problems?)|known (?:issues?|gaps?|debt|limitations?)"
    r"|(?:what )?I (?:didn't|did not) (?:do|fix|address)|not (?:yet )?(?:addressed|fixed)"
)
_REMAINS = (
    r"remaining(?: (?:work|tasks?|items?|gaps?|issues?|known debt))?|not (?:yet )?done|todo|loose ends?"
    r"|still (?:to do|open|needed|not done|missing)|(?:what's )?left(?: to do)?"
    r"|(?:open|outstanding) (?:items|work)"
)
_LABEL = re.compile(
    r"(?i)(?:(?:an?|one|two|three|some|the|what's|known|possible|suggested|optional|small|minor) )*"
    rf"(?:(?P<later>{_PUT_OFF})|{_REMAINS})"
    r"(?: (?:to(?! the)|for|if|from|that|I|not|but|worth|surfaced|noticed)\b.*| ?[(,—–-].*)?"
)
_NO_WORK = re.compile(
    r"(?i)\bno (?:action|changes?)\b|\b(?:tracked|logged|recorded|filed) (?:in|as|under|at)\b|\bI'll\b"
    r"|\bintentional|\bby design\b|\bleft (?:it |them )?(?:as.is|alone|untouched)|\bhistorical\b"
    r"|^(?:none|nothing|no |\d+(?: \(|$))|\bun(?:tracked|staged)\b|\bworking.tree\b|\bnow (?:fixed|done)\b"
    r"|\boptional\b|\bnice.to.have|\bnot worth\b"
    r"|^`?[0-9a-f]{7,}\b"
)
_WORTH_FILING = re.compile(
    r"(?i)\b(?:worth|deserves|needs|should be)(?: (?:fil|track|fix|open)(?:ing|ed))?"
    r"(?: as| in)? (?:an?|its own) "
    r"(?:(?:separate|follow-up|dedicated|tracking) (?:[\w-]+ )?(?:issue|ticket|PR|fix)"
    r"|issue|ticket|follow-up)\b|\bworth (?:filing|tracking)\b"
    r"|\b(?:(?:me to|I|I can|I could|happy to|recommend) (?:also )?(?:open|file|creat|rais)(?:e|ing)?) "
    r"(?:an?|the) (?:[\w-]+ ){0,2}(?:issue|ticket)\b"
    r"|\b(?:left|leaving|deferred)(?: \w+){0,2} (?:as|for|to) (?:an? )?(?:follow-up|later|separate|future)\b"
)
_UNDONE = re.compile(
    r"(?i)\bI (?:haven't|have not|couldn't|could not|wasn't able to|was unable to|didn't get to) (?:yet )?"
    r"(?:test|implement|fix|updat|add|migrat|finish|writ)"
    r"|\b(?:is|are) not yet (?:implemented|supported|tested|covered|handled|wired)"
    r"|\S still (?:needs|fails|failing|broken)\b"
)
_REPORTS_DONE = re.compile(r"(?i)(?:all )?(?:done|fixed|finished)\b")
_HEDGED = re.compile(r"(?i)\b(?:may|might|maybe|probably|perhaps|possibly|would|if|let me|I think)\b")
_NAME = re.compile(r"`([^`]{4,})`|([\w./-]+\.[a-z]{1,5})\b")
_POINTS_AWAY = re.compile(
    r"(?i)^(?:task|step|phase|theme|item|finding|decision|option|risk|tier) #?\w{1,2}\b"
)


def said_signature(text: str) -> str:
    """Return the signature of a loose end or a finding that an agent has put into words."""
    return "said:" + " ".join(words(text))[:200]


def _passages(event: Event) -> list[Passage]:
    said, count = sentences(event.text), 0
    numbered = [(count := count + sentence.opens_line, sentence) for sentence in said]
    return [[sentence for _, sentence in group] for _, group in groupby(numbered, lambda pair: pair[0])]


def _listed(text: str) -> list[str]:
    """Return the entries of "A, B and C", or the whole text if it is no such list."""
    entries = re.split(r"[,;] (?:and )?| and (?!.*[,;])", text.rstrip("."))
    is_list = len(entries) > 2 and all(
        2 <= len(e.split()) <= 14 and e.count("(") == e.count(")") for e in entries
    )
    return entries if is_list and " and " in text else [text]


def _stated(passage: Passage, before: Passage) -> Iterator[tuple[str, Passage, bool]]:
    """Yield each loose end of a passage, with the sentences that say it and whether it is put off."""
    first, whole = passage[0], " ".join(sentence.text for sentence in passage)
    label, _, rest = whole.partition(": ")
    if _NO_WORK.search(first.heading) and _LABEL.fullmatch(first.heading):
        return
    if rest and (inline := _LABEL.fullmatch(label)) and not _NO_WORK.search(label):
        is_later = bool(inline["later"] or re.search(r"(?i)later|debt", label))
        entries = _listed(first.text.partition(": ")[2])
        yield from (
            (text, passage, is_later)
            for text in (entries if entries[1:] else [rest])
            if len(text.split()) > 1
        )
    elif (under := _LABEL.fullmatch(first.heading)) and stands_alone(first.text, 4):
        yield whole, passage, bool(under["later"])
    elif offer := next((sentence for sentence in passage if _WORTH_FILING.search(sentence.text)), None):
        about = [s for s in passage[: passage.index(offer)] or before if not s.text.endswith(("?", ":"))][:3]
        about = [] if about and _REPORTS_DONE.match(about[0].text) else about
        about = [offer] if offer is first and _NAME.search(offer.text) and offer.text[-1] != "?" else about
        text = " ".join(sentence.text for sentence in about)
        if (
            about
            and len(text.split()) >= 8
            and (FAULT.search(text) or re.search(r"(?i)\bstill|deferred|left", text))
        ):
            yield text, [*about[:2], offer], True
    else:
        told = (s for s in passage if _UNDONE.search(s.text) and not _HEDGED.search(s.text))
        yield from ((s.text, [s], False) for s in told if stands_alone(s.text, 5))


def _is_taken_up(text: str, later: Sequence[Event], timeline: Timeline) -> bool:
    """Return whether the session went on to edit a file that a loose end names, or to report such work."""
    edited = timeline.edited(later)
    names = {(code or file).partition(":")[0] for code, file in _NAME.findall(text)}
    if any(name and name in path for name in names for path in edited):
        return True
    about = stems(text)
    reports = [
        event.text
        for event in later
        if event.action == "shell" and re.search(r"commit|issue create", event.text)
    ]
    reports += [event.text for event in closing_messages(later) if edited]
    return any(2 * len(about & stems(report)) > len(about) for report in reports)


def left_open(timeline: Timeline) -> Iterator[Item]:
    """Yield what the new turns' closing messages leave open, unless the session took it up afterwards."""
    positions = {id(event): number for number, event in enumerate(timeline.events)}
    closing = list(closing_messages(timeline.events[timeline.new : timeline.end]))
    for event in closing:
        later = timeline.events[positions[id(event)] + 1 :]
        is_last_word = not timeline.edited(later) and event in closing[-3:]
        passages, found = _passages(event), []
        for before, passage in zip([[], *passages], passages, strict=False):
            for text, said, is_put_off in _stated(passage, before):
                is_work = not (
                    _NO_WORK.search(text) or is_step(text) or _POINTS_AWAY.match(text) or text[-1] in "?:"
                )
                if is_work and (is_last_word or is_put_off) and not _is_taken_up(text, later, timeline):
                    found.append(_item(timeline.relative(text), event, said))
        yield from found[:_MOST_A_MESSAGE]


def _item(text: str, event: Event, said: Passage) -> Item:
    evidence = tuple(Evidence.of(event, sentence.quote) for sentence in dict.fromkeys(said))[:3]
    text = shorten(capitalized(text), 400)
    return Item("incomplete", text, evidence, confidence=0.8, signature=said_signature(text))
