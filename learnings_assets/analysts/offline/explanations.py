"""Finds what a session shows of an episode: its cause, what was changed, and the proof that it passed."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from learnings_assets.analysts.offline.episodes import MOVED_ON, NEARBY, Episode, Failure, events_around
from learnings_assets.analysts.offline.errors import Error
from learnings_assets.analysts.offline.prose import (
    FAULT,
    Sentence,
    capitalized,
    code_span,
    join_names,
    sentences,
    specific_word_count,
    stands_alone,
)
from learnings_assets.analysts.offline.reported_changes import deeds_in
from learnings_assets.analysts.offline.shell import steps
from learnings_assets.analysts.offline.timeline import Run, Timeline, closing_messages
from learnings_assets.domain.sessions.events import CUT, Event
from learnings_assets.domain.sessions.session import Evidence

_WENT_WELL = re.compile(
    r"(?i)\b(?:pass(?:ed|ing)?|ok|success\w*|done|built|finished|installed|started"
    r"|(?:0|no) (?:issues|errors))\b|✓|->"
)
_CAUSE = re.compile(
    r"(?i)\b(?:because|caused by|due to|(?:issue|problem|cause|reason) (?:is|was)|no longer"
    r"|expects?\b.{1,200} but|(?:is|are) missing|requires|needs to be|hard-?coded)\b"
)
_GUESS = re.compile(
    r"(?i)\b(?:let me|let's|might|may|maybe|probably|likely|perhaps|I'll|I|we can|seems?"
    r"|unrelated|should|^needs?)\b"
)
_FOUND = re.compile(r"(?i)\b(?:see|found) (?:it|the (?:real )?(?:issue|problem|bug|cause))\b")
_REMEDY = re.compile(r"(?i)\b(?:fix(?:ed)?|solved?) (?:\w+ ){0,3}(by \w+ing .{10,200}?)[.:]?$")
_LEAD_IN = re.compile(
    r"(?i)^(?:I see(?: the \w+)?|ah|oh|right|okay|ok|found (?:it|the \w+)"
    r"|the issue is clear)\b[^\w`]*"
)


def changes_made(timeline: Timeline, episode: Episode, failure: Failure, error: Error, passed: Run) -> str:
    """Describe the edits and commands between the failure and the pass. Return "" if there were none."""
    start = failure.run.position
    between = timeline.events[start + 1 : min(passed.position, start + 2 * NEARBY)]
    between = [e for e in between if e.subagent == failure.run.call.subagent and e is not passed.call]
    paths = (path.rpartition("/")[2] if path[:1] == "/" else path for path in timeline.edited(between))
    files = list(dict.fromkeys(paths))
    failed = {event.ref for event in between if event.is_error}
    lines = [e.text for e in between if e.kind == "call" and e.action == "shell" and e.id not in failed]
    ran = [step for line in (*lines, passed.call.text) for step in steps(line)]
    ran = [s for s in ran if not s.is_check or ("build" in s.name and s.purpose != episode.step.purpose)]
    remedies = dict.fromkeys(
        "sudo " * s.launcher.endswith("sudo ") + s.text
        for s in ran
        if s.name != "git status" and s.text != episode.proof
    )
    edits = f"edited {join_names([code_span(path, 100) for path in files])}" if files else ""
    runs = (
        f"ran {join_names([code_span(timeline.relative(text), 80) for text in remedies])}" if remedies else ""
    )
    if error.nature != "environment":
        return edits or runs
    again = next(step for step in steps(passed.call.text) if step.text == episode.proof)
    if again.launcher != episode.step.launcher and again.launcher:
        return f"ran it as {code_span(timeline.relative(again.whole), 300)}"
    was, now = failure.run.call.text, passed.call.text
    if "\n" in now:
        was, now = episode.step.text, episode.proof
    if not runs and now != was and (error.missing_program or not edits):
        return f"ran it as {code_span(timeline.relative(now), 300)}"
    return " and ".join(filter(None, (runs, edits)))


def _replies_on_error(
    timeline: Timeline, episode: Episode, run: Run
) -> Iterator[tuple[Event, Sequence[Sentence]]]:
    """Yield the agent's replies, with their first sentences, while it was working on this error."""
    signatures = {f.run.position: f.error and f.error.signature for f in episode.failures}
    others = [n for n, other in signatures.items() if n > run.position and other != signatures[run.position]]
    end = min([*others, episode.passed.position if episode.passed else timeline.end, run.position + MOVED_ON])
    for event in takewhile(lambda e: e.kind != "prompt", timeline.events[run.position : end]):
        if event.kind == "reply" and event.subagent == run.call.subagent:
            yield event, sentences(event.text)[:5]


def diagnosis_of(timeline: Timeline, episode: Episode, run: Run) -> tuple[str, Evidence] | None:
    """Return the last cause that the agent stated, with evidence. Earlier ones were guesses or symptoms."""
    found = None
    is_specific = any(f.run is run and f.error and f.error.is_specific for f in episode.failures)
    for reply, said in _replies_on_error(timeline, episode, run):
        for before, sentence in zip([None, *said], said, strict=False):
            cause = _LEAD_IN.sub("", sentence.text)
            is_announced = _FOUND.search(sentence.text) or (before and _FOUND.search(before.text[-30:]))
            is_pointed = (is_announced or (is_specific and not found and "`" in cause)) and FAULT.search(
                cause
            )
            is_cause = (is_pointed or _CAUSE.search(cause)) and not _GUESS.search(cause)
            if is_cause and stands_alone(cause, 5) and specific_word_count(cause) >= 3:
                found = capitalized(timeline.relative(cause)), Evidence.of(reply, sentence.quote)
                break
    return found


def remedy_of(timeline: Timeline, episode: Episode, run: Run, passed: Run) -> tuple[str, Evidence] | None:
    """Return the agent's own description of its fix, with evidence.

    It comes from a reply made while fixing, or from a closing message about nothing else.
    """
    for reply, said in _replies_on_error(timeline, episode, run):
        for sentence in said:
            if found := _REMEDY.search(sentence.text):
                return f"Fixed {timeline.relative(found[1])}", Evidence.of(reply, sentence.quote)
    before = list(takewhile(lambda e: e.kind != "prompt", reversed(events_around(timeline, run)[0])))
    after = list(takewhile(lambda e: e.kind != "prompt", events_around(timeline, passed)[1]))
    is_only_work = len(before) < MOVED_ON and not timeline.edited([*before, *after])
    if is_only_work and timeline.edited(timeline.events[run.position : passed.position]):
        for reply in closing_messages(after):
            for deed in deeds_in(timeline, reply)[:1]:
                return deed.text, deed.evidence
    return None


def proof_of(passed: Run, step: str) -> Evidence:
    """Return evidence of a pass: the last line of output that reports success, or else the command."""
    for line in reversed(passed.result.text.rpartition(CUT)[2].splitlines()):
        if _WENT_WELL.search(line):
            return Evidence.of(passed.result, line)
    lines = passed.call.text.rpartition(CUT)[2].strip().splitlines() or [""]
    return Evidence.of(
        passed.call, next((line for line in lines if step.partition(" ")[0] in line), lines[-1])
    )
