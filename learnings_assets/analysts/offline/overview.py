"""The day in a paragraph: a headline, what was asked, what was done, and how it ended."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile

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
    r"/(?:clear|exit|quit|model|context|compact|cost|ide|login|logout|status|config|resume|mcp|usage|help|plugin"
    r"|permissions|rename|memory|hooks|doctor|agents|fast|effort|add-dir|export|skills|theme)\b"
)
_ASKS = re.compile(
    r"(?i)\?$|\b(?:please|can (?:you|we)|could (?:you|we)|let's|I (?:want|need)|I'd like|we should)\b"
)
_CHATTER = re.compile(
    r"(?i)^(?:(?:all )?done|perfect|great|excellent|good|ok(?:ay)?|sure|right|yes|no|fixed|got it|exactly"
    r"|you're (?:absolutely )?right|good (?:catch|point|question|call|idea))(?:[,!.]| [-—–]) +"
)
_EMPTY = re.compile(
    r"(?i)\b(?:let me|let's|I'll|here's|here is|here are|would you|want me|I (?:now )?have (?:a|the|all|enough)"
    r"|you're (?:absolutely )?right|good (?:catch|point|question))\b"
)
_DEED = re.compile(
    r"(?:I(?:'ve| have)? )?(?:[Ss]uccessfully |also |now )?(?i:(?:add|fix|creat|updat|remov|implement|refactor|renam"
    r"|replac|mov|chang|extract|migrat|convert|consolidat|simplifi|delet|resolv|revert|document)ed|wrote|built|made) "
)
_GREEN = re.compile(r"(?i)\b(?:pass(?:es|ed|ing)?|green|clean)\b")


def _quoted(text: str, limit: int) -> str:
    return f"“{shorten(text, limit).rstrip('.:')}”"


def _request(event: Event) -> str:
    """The first sentence, with the one that asks for something if that comes later."""
    if plan := plan_title(event):
        return f"Implement the plan: {plan[0]}"
    said = [sentence.text for sentence in sentences(event.text)] or [event.text.partition("\n")[0]]
    asking = next((text for text in said if _ASKS.search(text) and len(text.split()) > 3), "")
    if len(said[0]) < 50 and len(said) > 1:
        return " ".join(said[:2] if asking in ("", *said[:2]) else [said[0], "…", asking])
    return said[0] if asking in ("", said[0]) else f"{shorten(said[0], 110)} … {asking}".replace("… …", "…")


def _outcome(reply: Event) -> str:
    """The sentence that best says what came of a turn: a deed, or else the first that says anything."""
    said = [(s, _CHATTER.sub("", s.text)) for s in sentences(reply.text)[:14]]
    whole = [(s, text) for s, text in said if not _EMPTY.search(text) and not text.endswith("?")]
    deeds = [text for s, text in whole if _DEED.match(text) and len(text.split()) > 4 and not s.is_bullet]
    prose = [text for s, text in whole if not s.is_bullet and stands_alone(text) and not _GREEN.search(text)]
    points = [text for _, text in whole if stands_alone(text, 5) and not _GREEN.search(text)]
    brief = [text for _, text in whole if stands_alone(text, 3)]
    first = [text for _, text in whole[:2] if text in prose]
    return capitalized(next(iter(deeds or first or points or brief or [text for _, text in said]), ""))


def _edits(paths: list[str], limit: int) -> str:
    """The files with the most edits first."""
    names = Counter(re.split(r"[/\\]", path)[-1] for path in paths)
    shown = [code(name, 40) for name, _ in names.most_common(limit)]
    others = len(set(paths)) - len(shown)
    return "edited " + listed([*shown, plural(others, "other file")] if others else shown, limit + 1)


def _looked(events: Sequence[Event]) -> str:
    actions = Counter(event.action for event in events if event.kind == "call")
    if actions["shell"]:
        return f"ran {plural(actions['shell'], 'command')}"
    if actions:
        return f"made {plural(actions.total(), 'tool call')}"
    return "replied" if any(event.kind == "reply" for event in events) else "had not answered"


def _unbroken(text: str) -> str:
    """Without sentence ends inside, so that whoever takes the first sentence gets all of it."""
    return re.sub(r"[.!?]+ (?:… )?", "; ", text).rstrip(".")


def _headline(title: str, asked: str, made: list[Commit], work: str) -> tuple[str, bool]:
    """And whether it holds the request."""
    if title:
        return shorten(_unbroken(title), HEADLINE - 1), False
    if made:
        more = f" and {plural(len(made) - 1, 'more change')}" if made[1:] else ""
        return f"Committed {_quoted(_unbroken(made[0].subject), 120)}{more}", False
    if asked:
        return f"Asked {_quoted(_unbroken(asked), HEADLINE - 22 - len(work))}, the agent {work}", True
    return f"The agent {work}", False


def overview(timeline: Timeline, made: list[Commit]) -> str:
    day = timeline.events[timeline.today :]
    main = [event for event in day if not event.subagent]
    if not any(event.kind in ("prompt", "reply", "call") for event in main):
        main = day
    prompts = [
        e for e in main if e.kind == "prompt" or (e.kind == "command" and not _HOUSEKEEPING.match(e.text))
    ]
    weighty = [e for e in prompts if len(e.text) > 15 or e.kind == "command"] or prompts
    asked = timeline.relative(_request(weighty[0])) if weighty else ""
    paths = timeline.edited(day)

    titles = [e.text for e in day if e.kind == "title" and e.tool != "custom-title"]
    plan = plan_title(weighty[0]) if weighty else None
    title = titles[-1] if titles else f"Worked on the plan {_quoted(plan[0], 130)}" if plan else ""
    work = _edits(paths, 1) if paths else _looked(day)
    headline, has_request = _headline(title, asked, made, work)
    parts = [headline]

    if asked and not has_request and (titles or not plan):
        parts.append(f"The request was {_quoted(asked, 220)}")
    deeds = [_edits(paths, 3)] if paths and not has_request else []
    if subjects := [_quoted(commit.subject, 90) for commit in (made if title else made[1:])]:
        deeds.append(f"{'' if title else 'also '}committed {listed(subjects, 2)}")
    closing = list(closing_messages(main)) or [e for e in main if e.kind == "reply"][-1:]
    if deeds:
        parts.append("The agent " + ", and ".join(deeds))
    if len(parts) < 3 and not made and closing[1:] and (early := _outcome(closing[0])):
        parts.append(f"Its first report was {_quoted(timeline.relative(early), 220)}")

    last_turn = list(takewhile(lambda event: not prompts or event is not prompts[-1], reversed(main)))
    final = next((event for event in last_turn if event.kind == "reply"), None)
    recaps = [s.text for e in last_turn if e.kind == "recap" for s in sentences(e.text)[:1]]
    said = recaps[0] if recaps else _outcome(final) if final else ""
    ending = f"it ended with {_quoted(timeline.relative(said), 240)}" if said else ""
    if prompts and prompts[-1] is not weighty[0]:
        last = _quoted(timeline.relative(_request(prompts[-1])), 140)
        ending = f"the last request was {last}, and {ending or 'it got no reply'}"
    parts.append(capitalized(ending))
    return " ".join(
        part if part.endswith("…") and part is not headline else f"{part}." for part in parts if part
    )
