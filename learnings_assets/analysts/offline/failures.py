"""Problems: a command that fails, and what made it pass.

Failures of one command, up to its next pass, are one episode and at most one item.
"""

import re
from collections.abc import Iterator

from msgspec import Struct

from learnings_assets.analysts.offline.errors import Error, error_in, was_refused
from learnings_assets.analysts.offline.prose import capitalized, code, listed, sentences, stands_alone
from learnings_assets.analysts.offline.shell import Step, steps
from learnings_assets.analysts.offline.timeline import Run, Timeline, author_of
from learnings_assets.domain.events import Event
from learnings_assets.domain.sessions import Evidence, Item

# Both bound the work for each command, which keeps the whole linear.
_OPEN_EPISODES = 40
_NEARBY = 150  # events

_HIDES_STATUS = re.compile(r"\||;|\n")
_FAILED = re.compile(
    r"(?m)^ {0,8}(?:--- FAIL|FAIL|Traceback \(most|panic: |npm (?:ERR!|error)|error(?:\[\w+\])?: |fatal: |E   )"
    r"|\b[1-9]\d* (?:failed|failing|errors?|issues?)\b|error TS\d|\wError: |^\S+\.\w+:\d+:\d+: (?!warn)"
    r"|command not found|task failed"
)
_TEST_FILE = re.compile(r"(?:^|[/_.-])(?:tests?|specs?)[/_.]|[a-z]Tests?\.")
_EXPECTED = re.compile(
    r"(?i)\bas expected|expected (?:to fail|failure)|(?:that's|this is|is) expected|should fail|failing test first"
    r"|(?:verify|confirm|see|watch) (?:\w+ ){1,3}fails?\b|\bTDD\b|\bred (?:phase|step)|(?:reproduce|confirm)[sd] the bug"
    r"|correctly (?:fail|reject|error)"
)
_ALL_WELL = re.compile(r"(?i)\b(?:all|the) (?:\w+ ){0,2}(?:tests|checks) (?:now )?(?:are )?pass")
_CAUSE = re.compile(r"(?i)\b(?:because|caused by|due to|(?:issue|problem|cause|reason) (?:is|was))\b")
_GUESS = re.compile(r"(?i)\b(?:let me|let's|might|may|maybe|probably|likely|perhaps|I'll)\b")
_LEAD_IN = re.compile(r"(?i)^(?:I see|ah|oh|right|okay|ok|found it)\b\W*")


class _Failure(Struct, frozen=True):
    run: Run
    error: Error | None


class _Episode(Struct):
    step: Step
    failures: list[_Failure]
    passed: Run | None = None
    is_left_behind: bool = False  # something like it passed later, which proves nothing either way


def _culprit(ran: list[Step], run: Run, error: Error | None) -> Step:
    """Of several commands on one line, the one that most probably failed."""
    said = error.line if error else ""
    if error and error.nature != "environment" and re.search(r"FAIL|[Aa]ssert", said):
        ran = [step for step in ran if step.purpose == "test"] or ran
    output = run.result.text
    return next((s for s in ran if s.program in said and not s.is_check), None) or next(
        (s for s in reversed(ran) if s.is_check and s.purpose in output), ran[-1]
    )


def _episodes(timeline: Timeline) -> list[_Episode]:
    episodes: list[_Episode] = []
    pending: list[_Episode] = []
    for run in timeline.runs:
        output, ran = run.result.text, steps(run.call.text)
        if not ran or was_refused(output) or "running in background" in output[:100]:
            continue
        is_hidden = _HIDES_STATUS.search(run.call.text) and _FAILED.search(output)
        if run.result.is_error or (is_hidden and any(step.is_check for step in ran)):
            error = error_in(output)
            step = _culprit(ran, run, error)
            episode = next((e for e in pending if e.step.text == step.text), None)
            if not episode:
                episodes.append(episode := _Episode(step, []))
                pending = [*pending[-_OPEN_EPISODES:], episode]
            episode.failures.append(_Failure(run, error))
        elif not is_hidden:
            for episode in pending:
                failed = episode.step
                if any(step.covers(failed, episode.failures[-1].run.result.text) for step in ran):
                    episode.passed = run
                elif any(step.purpose == failed.purpose and step.program == failed.program for step in ran):
                    episode.is_left_behind = True
            pending = [episode for episode in pending if not episode.passed]
    return episodes


def _around(timeline: Timeline, run: Run) -> tuple[list[Event], list[Event]]:
    """What the same thread did shortly before and after."""
    before = timeline.events[max(0, run.position - _NEARBY) : run.position]
    after = timeline.events[run.position + 1 : run.position + _NEARBY]
    thread = run.call.subagent
    return [e for e in before if e.subagent == thread], [e for e in after if e.subagent == thread]


def _reaction(after: list[Event]) -> Event | None:
    """The agent's first words on a result, before it ran anything else."""
    first = next((e for e in after if e.kind in ("reply", "prompt") or e.action == "shell"), None)
    return first if first and first.kind == "reply" else None


def _is_noise(timeline: Timeline, episode: _Episode, failure: _Failure) -> bool:
    if not failure.error:
        return True
    before, after = _around(timeline, failure.run)
    intention = next((e for e in reversed(before[-6:]) if e.kind == "reply"), None)
    if any(said and _EXPECTED.search(said.text) for said in (intention, _reaction(after))):
        return True
    if failure.error.nature == "environment":
        return False
    edited = timeline.edited(before)
    is_own_slip = failure.error.nature == "compile" and bool(edited)
    is_new_test = episode.step.purpose == "test" and bool(edited and _TEST_FILE.search(edited[-1]))
    is_worked_on = bool(episode.passed or timeline.edited(after))
    return episode.step.purpose == "lint" or ((is_own_slip or is_new_test) and is_worked_on)


def _fix(timeline: Timeline, episode: _Episode, failure: _Failure, passed: Run) -> str:
    start = failure.run.position
    between = timeline.events[start + 1 : min(passed.position, start + 2 * _NEARBY)]
    between = [e for e in between if e.subagent == failure.run.call.subagent and e is not passed.call]
    files = [code(path, 100) for path in dict.fromkeys(timeline.edited(between))]
    failed = {event.ref for event in between if event.is_error}
    lines = [e.text for e in between if e.kind == "call" and e.action == "shell" and e.id not in failed]
    ran = [step for line in (*lines, passed.call.text) for step in steps(line) if not step.is_check]
    remedies = dict.fromkeys(step.text for step in ran if step.purpose != episode.step.purpose)
    parts = [f"edited {listed(files)}"] if files else []
    if remedies and not (files and failure.error and failure.error.nature != "environment"):
        parts.append(f"ran {listed([code(timeline.relative(text), 80) for text in remedies])}")
    if not parts and passed.call.text != failure.run.call.text:
        is_environment = failure.error and failure.error.nature == "environment"
        parts = [f"ran it as {code(timeline.relative(passed.call.text), 120)}"] if is_environment else []
    return " and ".join(parts)


def _problem(timeline: Timeline, episode: _Episode, failure: _Failure, error: Error, fix: str = "") -> Item:
    run, passed = failure.run, episode.passed
    command, message = timeline.relative(episode.step.text), timeline.relative(error.message)
    evidence = [Evidence.of(run.result, error.line)]
    details = []
    if reaction := _reaction(_around(timeline, run)[1]):
        for sentence in sentences(reaction.text)[:4]:
            cause = _LEAD_IN.sub("", sentence.text)
            if _CAUSE.search(cause) and not _GUESS.search(cause) and stands_alone(cause):
                details.append(("Root cause", capitalized(timeline.relative(cause))))
                evidence.append(Evidence.of(reaction, sentence.quote))
                break
    if passed:
        details += [("Fix", capitalized(fix))] if fix else []
        proof = next(step for step in steps(passed.call.text) if step.purpose == episode.step.purpose)
        details.append(("Verification", f"{code(timeline.relative(proof.text), 100)} then passed"))
        evidence.append(Evidence.of(passed.call, passed.call.text.partition("\n")[0]))
        if timeline.events[timeline.new - 1] is passed.call or passed.position == timeline.new:
            evidence.append(Evidence.of(passed.result, passed.result.text.partition("\n")[0]))
    return Item(
        "problem",
        f"{code(command, 80)} failed with {code(message, 200)}",
        tuple(piece for piece in evidence if piece.quote),
        author_of(run.call),
        is_resolved=bool(passed),
        confidence=0.8 if passed else 0.6,
        topic=episode.step.program,
        signature=error.signature,
        details=tuple(details),
    )


def _resolved(timeline: Timeline, episode: _Episode, passed: Run) -> Iterator[Item]:
    is_told = False
    distinct = {f.error.signature: (f, f.error) for f in reversed(episode.failures) if f.error}
    for signature, (failure, error) in reversed(distinct.items()):
        is_awaited = signature in timeline.open_signatures
        if is_awaited or not (is_told or _is_noise(timeline, episode, failure)):
            fix = _fix(timeline, episode, failure, passed)
            if fix or is_awaited:
                is_told = True
                yield _problem(timeline, episode, failure, error, fix)


def problems(timeline: Timeline) -> Iterator[Item]:
    reassured = max(
        (n for n, e in enumerate(timeline.events) if e.kind == "reply" and _ALL_WELL.search(e.text)),
        default=-1,
    )
    unresolved = []
    for episode in _episodes(timeline):
        last = episode.failures[-1]
        if episode.passed:
            if episode.passed.position >= timeline.new:
                yield from _resolved(timeline, episode, episode.passed)
        elif last.error and last.run.position >= timeline.new and not episode.is_left_behind:
            is_past = episode.step.is_check and reassured > last.run.position
            if not is_past and not _is_noise(timeline, episode, last):
                unresolved.append(_problem(timeline, episode, last, last.error))
    yield from unresolved
