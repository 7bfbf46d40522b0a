"""Writes a day's overview: a headline, the other things that were done, and how it ended."""

import re
from collections import Counter
from collections.abc import Iterator

from learnings_assets.analysts.offline.decisions import UNTITLED
from learnings_assets.analysts.offline.prose import (
    code_span,
    is_alike,
    join_names,
    sentences,
    shorten_at_clause,
    specific_word_count,
    stands_alone,
    stems,
)
from learnings_assets.analysts.offline.reported_changes import (
    CHECKS_PASS,
    DANGLING,
    Turn,
    as_clause,
    without_chatter,
)
from learnings_assets.analysts.offline.timeline import Timeline
from learnings_assets.domain.changes.subjects import is_ancillary, is_chore
from learnings_assets.domain.sessions.events import Event
from learnings_assets.domain.sessions.session import Item
from learnings_assets.domain.sessions.typed import typed_in
from learnings_assets.domain.text.strings import one_line, plural

HEADLINE = 160
_CLAUSE = 150
_MIDDLE_TURNS = 2
_ASKS = re.compile(
    r"(?i)\?$|\b(?:please|(?:can|could) (?:you|we)|let's|I (?:want|need)|I'd like|we (?:should|need))\b"
)
_POLITE = re.compile(
    r"(?i)^(?:(?:ok(?:ay)?|so|now|oh|hey|hi|claude|well|also|and|but|yes|yeah|thanks|please)\b[,!.]* )+"
    r"|\[Image[^\]]*\] ?|(?<![\\ ])[\\ ]++$|(?<!\S)@(?=\w)"
)
_CHANGES = re.compile(
    r"(?i)(?:add|fix|creat|updat|remov|implement|refactor|replac|mov|migrat|writ|mak|set|build)"
)
_REPEATED = re.compile(r"((committed|finished|answered|looked into) “[^”]*”); \2 “")
_ANNOUNCES = re.compile(r"(?i)^looking at|\bI(?:'ve| have) (?:identified|done)\b")
# An account that opens on a change of state, a to-do or a line of code, and not on the work's purpose.
_UNSPECIFIC = re.compile(r"(?:The|All|Both|Each|Finished) |\w+ (?:\w+ ){0,2}`")
_PASTED = re.compile(r"^[^\w`\"'“/@\[]|[{}]|\$ |^https?:\S+$|\S{90}|[_=─-]{5}|\b\d\d:\d\d:\d\d")


def _quoted(text: str, limit: int) -> str:
    return f"“{shorten_at_clause(text, limit).rstrip(' .:。')}”"


def _request(prompt: Event) -> str:
    """Return the sentence of a prompt that best says what was wanted, or "" for pasted output."""
    text = typed_in(prompt) if "<pasted_content" in prompt.text else prompt.text
    if _PASTED.search(text.lstrip("#*-( ")[:1]):
        return ""
    opening = list(sentences(text)[:5])
    opening = [sentence for sentence in opening if not sentence.is_bullet] or opening
    typed = [_POLITE.sub("", sentence.text) for sentence in opening]
    typed = [re.sub(r" to \w+:$", "", text) for text in typed if text and not _PASTED.search(text)]
    typed = [DANGLING.sub("", text[:-1]) if text.endswith(":") else text for text in typed]
    telling = [
        text for text in typed if specific_word_count(text) >= 2 and stands_alone(text.rstrip("?:"), 1)
    ]
    return min(
        telling[:3] or typed[:1],
        key=lambda text: (specific_word_count(text) < 3, not _ASKS.search(text)),
        default="",
    )


def _name_files(paths: list[str]) -> str:
    """Name the two most edited files, and count the others."""
    names = Counter(re.split(r"[/\\]", path)[-1] for path in paths)
    shown = [code_span(name, 40) for name, _ in names.most_common(2)]
    others = len(set(paths)) - len(shown)
    return join_names([*shown, plural(others, "other file")] if others else shown)


def _pairs(texts: list[str]) -> Iterator[list[str]]:
    """Yield the first four texts, two at a time where both fit into a clause."""
    rest = texts[:4]
    while rest:
        count = 2 if len("".join(rest[:2])) <= _CLAUSE - 15 else 1
        yield rest[:count]
        del rest[:count]


def _work_descriptions(turn: Turn, is_left_open: bool) -> Iterator[str]:
    """Yield the transcript's descriptions of what a turn did, the most informative first."""
    leads = [deed.text for deed in turn.deeds if not deed.is_detail]
    if turn.plan and not (leads and turn.plan.endswith(UNTITLED)):
        verb = "Carried out" if turn.edits and turn.closing and not is_left_open else "Worked on"
        yield f"{verb} the plan {_quoted(turn.plan, 125)}"
    is_telling = leads and specific_word_count(leads[0]) >= 5 and len(leads[0]) < HEADLINE
    if is_telling or (leads and all(is_ancillary(commit.subject) for commit in turn.commits)):
        yield leads[0]
    made = sorted(turn.commits, key=lambda commit: (is_ancillary(commit.subject), -commit.size))
    subjects = list(
        dict.fromkeys(_quoted(commit.subject, 125) for commit in made if not is_chore(commit.subject))
    )
    yield from (f"Committed {join_names(pair)}" for pair in _pairs(subjects))
    yield from leads[:1]
    details = [deed.text for deed in turn.deeds if deed.is_detail]
    yield from ("; ".join([pair[0], *map(as_clause, pair[1:])]) for pair in _pairs(details))
    lists = [event.tasks for event in turn.events if event.kind == "tasks" and not event.subagent]
    ticked = [task.text for tasks in lists[-1:] for task in tasks if task.status == "completed"]
    if turn.edits and not (turn.deeds or subjects):
        ticked = [_quoted(text, 125) for text in ticked if _CHANGES.match(text)]
        yield from (f"Finished {join_names(pair)}" for pair in _pairs(ticked))


def _describe_request(turn: Turn) -> str:
    """Describe a turn that reports no work of its own, by what was asked and which files were edited."""
    prompts = [event for event in turn.events if event.kind == "prompt"]
    prompt = turn.prompt or next((event for event in prompts if not event.subagent), None)
    calls = sum(event.kind == "call" for event in turn.events)
    files = _name_files(turn.edits) if turn.edits else ""
    tasks = list(dict.fromkeys(filter(None, map(_request, prompts)))) if not prompt else []
    if tasks:
        who = "Subagents" if tasks[1:] else "A subagent"
        shown = list(dict.fromkeys((tasks[0], tasks[-1])))
        return f"{who} worked on {join_names([_quoted(task, 130 // len(shown)) for task in shown])}"
    if not prompt or not (request := _request(prompt)):
        went_on = f"Made {plural(calls, 'tool call')}" if calls else "The agent finished its reply"
        looked = "Looked into output that the user pasted" if prompt else went_on
        return f"Edited {files}" if files else looked
    if prompt.kind == "command" and specific_word_count(request.partition(" ")[2]) < 2:
        return f"Ran {code_span(prompt.text, 60)}" + (f", editing {files}" if files else "")
    if files and not specific_word_count(request):
        return f"Edited {files}"
    if files:
        return f"Worked on {_quoted(request, max(70, 135 - len(files)))}, editing {files}"
    if not turn.is_answered:
        return f"Was asked {_quoted(request, 135)}"
    verb = "Looked into" if calls else "Answered" if request.endswith("?") else "Replied to"
    return f"{verb} {_quoted(request, 135)}"


def _request_as_headline(turn: Turn) -> list[str]:
    """Return a headline made from the request, if the turn reports only details that cannot be one."""
    if turn.is_named or not turn.deeds or (len(turn.deeds) < 3 and turn.deeds[0].is_in_words):
        return []
    request = _request(turn.prompt) if turn.prompt else ""
    return [f"Worked on {_quoted(request, 140)}"] if specific_word_count(request) >= 3 else []


def _conclusion(turn: Turn) -> str:
    """Quote the first whole statement in the turn's last reply that is about what was asked."""
    prompts = [event.text[:500] for event in turn.events if event.kind in ("prompt", "command")]
    replies = turn.closing or [event for event in turn.events if event.kind == "reply" and not turn.prompt]
    about = stems(" ".join(prompts))
    for sentence in sentences(replies[-1].text)[:6] if replies and prompts else ():
        text = without_chatter(sentence)
        is_whole = text.endswith((".", "。")) and stands_alone(text, 7) and not sentence.is_bullet
        is_apt = (len(about) < 2 or about & stems(text)) and not _ANNOUNCES.search(text)
        if is_whole and is_apt and specific_word_count(text) >= 4 and not CHECKS_PASS.search(text):
            return f"Concluded: {_quoted(text, 240)}"
    return ""


def _ending(last: Turn, left: list[Item], is_told: bool) -> str:
    """Say how the day ended: a recap, what is still open, a conclusion, an interruption or passing tests."""
    recaps = [s.text for event in last.events if event.kind == "recap" for s in sentences(event.text)[:1]]
    if recaps:
        return shorten_at_clause(recaps[-1], 260)
    if left:
        more = f" and {len(left) - 1} more" if left[1:] else ""
        if "“" in left[0].text:  # a whole list, which is a sentence already
            return left[0].text
        return f"Still open: {_quoted(left[0].text, 110)}{more}"
    if not is_told and (answer := _conclusion(last)):
        return answer
    if not last.closing:
        kinds = [event.kind for event in last.events if event.kind in ("interrupt", "call", "reply")]
        return "The user interrupted it there" if kinds[-1:] == ["interrupt"] else ""
    for text in map(without_chatter, sentences(last.closing[-1].text)) if last.edits else ():
        if (
            re.match(r"(?:All (?:\S+ ){0,3}(?:tests|checks)|Tests|The tests)\b", text)
            and CHECKS_PASS.search(text)
            and len(text) < 70
        ):
            return text if text.endswith((".", "!")) and not re.search(r"\bbut\b|except", text) else ""
    return ""


def _explain_vague_headline(turn: Turn, told: str) -> str:
    """Say what was edited and asked, after a headline as vague as "The code has been improved"."""
    request = _request(turn.prompt) if turn.prompt else ""
    if not turn.edits or turn.plan or turn.commits or not _UNSPECIFIC.match(told):
        return ""
    asked = f", when asked {_quoted(request, 140)}" if specific_word_count(request) >= 2 else ""
    return f"Edited {_name_files(turn.edits)}{asked}"


def _weight(turn: Turn, is_last: bool) -> int:
    edits = len(turn.edits) if turn.closing or is_last else 0  # or else a later turn counts them
    return edits + 3 * sum(not is_chore(commit.subject) for commit in turn.commits) + 5 * bool(turn.plan)


def overview(timeline: Timeline, turns: list[Turn], left: list[Item]) -> str:
    """Write the overview around the day's largest turn. `left` holds the loose ends."""
    done = [list(_work_descriptions(turn, bool(left))) for turn in turns]
    weights = [_weight(turn, turn is turns[-1]) for turn in turns]
    ranks = [
        (weight * (4 if turn.is_named else 1), bool(lines), bool(turn.prompt))
        for turn, weight, lines in zip(turns, weights, done, strict=True)
    ]
    order = sorted(range(len(turns)), key=ranks.__getitem__, reverse=True)
    main, last = order[0], len(turns) - 1
    told: list[str] = []

    def tell(number: int, is_needed: bool = True) -> str:
        """Return the best description of a turn that has not been used yet."""
        fresh = (text for text in done[number] if not any(is_alike(text, other) for other in told))
        text = next(fresh, _describe_request(turns[number]) if is_needed and not done[number] else "")
        told.append(text)
        return timeline.relative(text)

    day = timeline.events[timeline.today : timeline.end]
    titles = [event.text for event in day if event.kind == "title" and event.tool != "custom-title"]
    done[main][:0] = _request_as_headline(turns[main])
    headline = titles[-1] if titles and titles[-1].strip() else tell(main)
    between = [n for n in order if n not in (0, main, last) and turns[n].is_answered]
    middle = [n for n in between if done[n]][:_MIDDLE_TURNS] or ([] if done[main] else between[:1])
    others = {n: shorten_at_clause(tell(n), _CLAUSE + 30) for n in sorted({0, *middle, last} - {main})}
    detail = shorten_at_clause(tell(main, bool(titles)), _CLAUSE + 50) if titles or len(others) < 4 else ""

    def joined(opening: str, clauses: list[str]) -> str:
        text = _REPEATED.sub(r"\1 and “", "; ".join(map(as_clause, filter(None, clauses))))
        return text and opening + text

    parts = (
        # Without sentence ends inside, so that whoever takes the first sentence gets all of it.
        shorten_at_clause(re.sub(r"[.!…]+ ", "; ", one_line(headline)), HEADLINE - 1),
        joined("Also ", [detail]) if detail[:10] == headline[:10] == "Committed " else detail,
        "" if titles else _explain_vague_headline(turns[main], headline),
        joined("Earlier, ", [text for n, text in others.items() if n < main]),
        joined("Later, ", [text for n, text in others.items() if n > main]),
        _ending(turns[last], left, bool(done[last])),
    )
    return " ".join(f"{timeline.relative(part).rstrip('.!。')}." for part in parts if part)
