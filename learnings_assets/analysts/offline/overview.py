"""The day in a paragraph: a headline, what was asked, what was done, and how it ended."""

import re
from collections import Counter
from collections.abc import Sequence

from msgspec import Struct

from learnings_assets.analysts.offline.commits import Commit
from learnings_assets.analysts.offline.decisions import plan_title
from learnings_assets.analysts.offline.prose import (
    capitalized,
    code,
    listed,
    sentences,
    shorten,
    stands_alone,
)
from learnings_assets.analysts.offline.timeline import Timeline, closing_messages
from learnings_assets.domain.events import Event
from learnings_assets.domain.text import plural

HEADLINE = 160
_HOUSEKEEPING = re.compile(
    r"/(?:clear|exit|quit|model|context|compact|cost|ide|login|logout|status|config|resume|mcp|usage|help"
    r"|plugin|permissions|rename|memory|hooks|doctor|agents|fast|effort|add-dir|export|skills|theme)\b"
)
_ASSENT = re.compile(
    r"(?i)(?:\W|\d|\b(?:y|yes|yeah|yep|no|ok|okay|sure|hi|hello|thanks?|you|works|fix|great|excellent|nice"
    r"|work|please|go|ahead|on|do|it|that|this|let's|continue|done|commit|push|and|cool|good|looks|sounds"
    r"|[a-d])\b)*+"
)
_ASKS = re.compile(
    r"(?i)\?$|\b(?:please|(?:can|could) (?:you|we)|let's|I (?:want|need)|I'd like|we should)\b"
)
_CHATTER = re.compile(
    r"(?i)^(?:(?:all )?done|perfect|great|excellent|good(?: news)?|ok(?:ay)?|sure|right|fixed|got it|exactly"
    r"|you're (?:absolutely )?right|good (?:catch|point|question|call|idea))(?:[,!.]| [-—–]) +"
)
_EMPTY = re.compile(
    r"(?i)\b(?:let me|let's|I'll|here's|here is|here are|would you|want me"
    r"|I (?:now )?have (?:a|the|all|enough)|you(?:'re| were) (?:absolutely )?right|I understand"
    r"|good (?:catch|point|question)|following|summary of|now I|I can (?:see|create)|(?:you|they)'ll see"
    r"|generated with|will see|ready (?:for|to)|(?:are|is|these \w+)$)\b"
)
_DONE = (
    r"(?:(?:add|fix|creat|updat|remov|implement|refactor|renam|replac|mov|chang|extract|migrat|convert|delet"
    r"|consolidat|simplifi|resolv|revert|document|address|invert|switch|rebas|merg|upgrad|enabl|disabl)ed"
    r"|wrote|rewrote|built|made)"
)
_I_HAVE = re.compile(rf"(?i)^(?:I(?:'ve| have)? )?(?:\w+ly |also |now )*(?={_DONE} )")
_IS_DONE = re.compile(
    rf"(?i)\b(?:(?:has|have) been (?:successfully )?{_DONE}|(?:is|are) now|now \w+s|^now \w+)\b"
)
_ROUTINE = re.compile(
    r"(?i)\b(?:tests?|checks|lint\w*|build|CI|all)\b.{0,40}\b(?:pass(?:es|ed|ing)?|green|clean)\b"
    r"|^(?:committed|commit succe\w+|pushed)\b"
    r"|\b(?:(?:un)?staged|remaining \w+ files|untracked|imports?|work\b.{0,30} complete)\b"
)
_DANGLING = re.compile(r"(?i)(?: -|,)? (?:that|which|now|it|to|by|for|with|if|so|or|in both)(?: \w+){0,2}:$")
_POLITE = re.compile(r"(?i)^(?:(?:ok(?:ay)?|so|now|hey|hi|please|(?:can|could) you)\b[,!]? )+")
_COUNTED = re.compile(r"(?i)\w+ (?:both|all|two|three|four|\d+|the (?:issue|plan|fix|changes))\b")


class _Turn(Struct):
    """A request and all that followed it. A mere "yes" or "commit" continues the turn before."""

    prompt: Event | None
    events: list[Event]


def _is_response(event: Event) -> bool:
    return event.kind in ("reply", "call")


def _turns(events: Sequence[Event]) -> list[_Turn]:
    is_delegated = all(e.subagent for e in events if e.kind in ("prompt", "reply", "call"))
    turns = [_Turn(None, [])]
    for event in events:
        is_request = event.kind == "prompt" or (
            event.kind == "command" and not _HOUSEKEEPING.match(event.text)
        )
        if is_request and (is_delegated or not event.subagent) and not _ASSENT.fullmatch(event.text):
            before = turns[-1]
            if (
                before.prompt
                and before.prompt.kind == "command"
                and not any(map(_is_response, before.events))
            ):
                del turns[-1]  # the client handled it alone
            turns.append(_Turn(event, []))
        turns[-1].events.append(event)
    return turns[1:] if turns[1:] and not any(event.kind == "call" for event in turns[0].events) else turns


def _quoted(text: str, limit: int) -> str:
    return f"“{shorten(text, limit).rstrip('.:。')}”"


def _request(event: Event) -> str:
    """The opening, with the sentence that asks for something if that comes later."""
    if plan := plan_title(event):
        return f"Implement the plan: {plan[0]}"
    said = [sentence.text for sentence in sentences(event.text)] or [event.text.partition("\n")[0]]
    opening = said[: 2 if len(said[0]) < 60 else 1]
    asking = next((text for text in said if _ASKS.search(text) and len(text.split()) > 3), said[0])
    if asking in opening:
        return " ".join(opening)
    return f"{shorten(said[0], max(50, 110 - len(asking))).rstrip('…')} … {asking}"


def _reports(reply: Event) -> list[tuple[int, str]]:
    """The sentences that could say what came of a turn, each with its rank. Lower is better."""
    ranked = []
    for number, sentence in enumerate(sentences(reply.text)[:30]):
        is_lead_in = sentence.text.endswith(":")
        text = _DANGLING.sub("", _CHATTER.sub("", sentence.text)).rstrip(":")
        if _EMPTY.search(text) or text.endswith("?"):
            continue
        is_deed = bool(_I_HAVE.match(text))
        is_whole = stands_alone(text, 5 if is_deed or not is_lead_in else 8) and not text.startswith("If ")
        if _ROUTINE.search(text) or not is_whole:
            rank = 5 if sentence.is_bullet or is_lead_in or len(text) < 20 else 4
        elif sentence.is_bullet:
            rank = 3 if is_deed else 5
        elif is_deed or _IS_DONE.search(text):
            rank = 0 if number < 4 else 2
        else:
            rank = 1 if number < 4 and (len(text) > 50 or "`" in text) else 3
        ranked.append((rank, capitalized(_I_HAVE.sub("", text))))
    return ranked


def _outcome(turn: _Turn) -> str:
    """From the turn's last closing message that says anything, or else from its last words."""
    replies = [event for event in turn.events if event.kind == "reply"]
    main = [reply for reply in replies if not reply.subagent]
    closing = list(closing_messages(turn.events))[-3:] or (main or replies)[-1:]
    reports = [(rank, age, text) for age, reply in enumerate(closing[::-1]) for rank, text in _reports(reply)]
    rank, _, text = min(
        reports, key=lambda report: (report[0] > 3, report[0] + report[1]), default=(0, 0, "")
    )
    return text if rank < 5 or len(reports) < 3 else next((t for *_, t in reports if stands_alone(t, 9)), "")


def _deed(timeline: Timeline, turns: list[_Turn]) -> str:
    """What the agent says it did in the turn with most of the edits, if that is fit for a headline."""
    edits = [len(timeline.edited(turn.events)) for turn in turns]
    if 3 * max(edits) <= 2 * sum(edits):
        return ""
    for reply in closing_messages(turns[edits.index(max(edits))].events):
        for rank, text in _reports(reply)[:2]:
            if rank == 0 and _I_HAVE.match(text) and 40 < len(text) < HEADLINE and not _COUNTED.match(text):
                return text
    return ""


def _edits(paths: list[str], limit: int) -> str:
    """The files with the most edits first."""
    names = Counter(re.split(r"[/\\]", path)[-1] for path in paths)
    shown = [code(name, 50) for name, _ in names.most_common(limit)]
    others = len(set(paths)) - len(shown)
    return "edited " + listed([*shown, plural(others, "other file")] if others else shown, limit + 1)


def _by_request(asked: str, paths: list[str], day: Sequence[Event], is_only_request: bool) -> str:
    """A headline for a day that has no title, commit, plan or clear account of itself."""
    calls = [event for event in day if event.kind == "call"]
    if paths:
        link = " for" if is_only_request else ", starting from"
        work = capitalized(_edits(paths, 1)) + (link if asked else "")
    elif not asked:
        work = f"Made {plural(len(calls), 'tool call')}" if calls else "Used no tools"
    elif calls:
        work = "Looked into"
    else:
        work = "Answered" if any(event.kind == "reply" for event in day) else "Had not yet answered"
    gist = _unbroken(_POLITE.sub("", asked))
    return f"{work} {_quoted(gist, HEADLINE - 4 - len(work))}" if asked else work


def _unbroken(text: str) -> str:
    """Without sentence ends inside, so that whoever takes the first sentence gets all of it."""
    return re.sub(r"[.!?]+ (?:… )?", "; ", text).rstrip(".")


def _opening(timeline: Timeline, turns: list[_Turn], made: list[Commit]) -> list[str]:
    """The headline, then whichever of the request, the edits and the commits it does not tell."""
    day = timeline.events[timeline.today :]
    prompt = next((turn.prompt for turn in turns if turn.prompt), None)
    prompt = prompt or next((event for event in day if event.kind == "prompt"), None)
    asked = timeline.relative(_request(prompt)) if prompt else ""
    paths = timeline.edited(day)
    titles = [event.text for event in day if event.kind == "title" and event.tool != "custom-title"]
    made = sorted(
        {commit.subject: commit for commit in made}.values(),
        key=lambda commit: (commit.is_chore, commit.is_ancillary, -commit.size),
    )
    others = "committed"

    if titles:
        headline = _unbroken(titles[-1])
    elif made and not made[0].is_chore:
        more = f" and {plural(len(made) - 1, 'more change')}" if made[1:] else ""
        headline = f"Committed {_quoted(_unbroken(made[0].subject), 120)}{more}"
        made, others = made[1:], "also committed"
    elif prompt and (plan := plan_title(prompt)):
        headline, asked = f"Worked on the plan {_quoted(_unbroken(plan[0]), 130)}", ""
    elif deed := _deed(timeline, turns):
        headline = _unbroken(timeline.relative(deed))
    else:
        headline, asked, paths = _by_request(asked, paths, day, len(turns) == 1), "", []

    deeds = [_edits(paths, 3)] if paths else []
    deeds += [f"{others} {listed([_quoted(commit.subject, 90) for commit in made], 2)}"] if made else []
    return [
        shorten(headline, HEADLINE - 1),
        f"The {'first ' if turns[1:] else ''}request was {_quoted(asked, 220)}" if asked else "",
        "The agent " + ", and ".join(deeds) if deeds else "",
    ]


def _ending(timeline: Timeline, turns: list[_Turn], told: str) -> str:
    last = turns[-1]
    recaps = [s.text for event in last.events if event.kind == "recap" for s in sentences(event.text)[:1]]
    outcome = timeline.relative(recaps[-1] if recaps else _outcome(last))
    report = _quoted(outcome, 260) if _unbroken(outcome) not in told else ""
    if not last.prompt or not any(turn.prompt for turn in turns[:-1]):
        return f"The closing message said {report}" if report else ""
    asked = f"The last request was {_quoted(timeline.relative(_request(last.prompt)), 160)}"
    if report:
        return f"{asked}, and the agent reported {report}"
    if paths := timeline.edited(last.events):
        return f"{asked}, for which the agent {_edits(paths, 2)}"
    is_taken_up = any(map(_is_response, last.events))
    return asked if is_taken_up else f"{asked}, which got no reply"


def overview(timeline: Timeline, made: list[Commit]) -> str:
    turns = _turns(timeline.events[timeline.today :])
    headline, request, work = _opening(timeline, turns, made)
    if not work and turns[1:] and turns[0].prompt and (first := _outcome(turns[0])):
        work = f"The agent first reported {_quoted(timeline.relative(first), 260)}"
    parts = (headline, request, work, _ending(timeline, turns, headline))
    return " ".join(f"{part}." for part in parts if part)
