"""Problems: a command that fails, and what made it pass.

Failures of one command, up to its next pass, are one episode and at most one item.
"""

import re
from collections.abc import Iterator
from itertools import chain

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

_MOVED_ON = 40  # events

_HIDES_STATUS = re.compile(r"\||;|\n")
_FILTERED = re.compile(r"\| ?(?:e?grep|rg) ")  # neither the status nor the output then shows a pass
_FAILED = re.compile(
    r"(?m)^ {0,8}(?:--- FAIL|FAIL|Traceback \(most|panic: |npm (?:ERR!|error)|error(?:\[\w+\])?: |fatal: "
    r"|E   )|\b[1-9]\d* (?:failed|failing|errors?|issues?)\b|error TS\d|\wError: |^\S+\.\w+:\d+:\d+: (?!warn)"
    r"|command not found|task failed"
)
_TEST_FILE = re.compile(r"(?:^|[/_.-])(?:tests?|specs?)[/_.]|[a-z]Tests?\.")
_EXPECTED = re.compile(
    r"(?i)\bas expected|expected (?:to fail|failure)|(?:that's|this is|is) expected|should fail"
    r"|failing test first|(?:verify|confirm|see|watch) (?:\w+ ){1,3}fails?\b|\bTDD\b|\bred (?:phase|step)"
    r"|(?:reproduce|confirm)[sd] the bug|correctly (?:fail|reject|error)"
)
_ALL_WELL = re.compile(r"(?i)\b(?:all|the) (?:\w+ ){0,2}(?:tests|checks) (?:now )?(?:are )?pass")
_CAUSE = re.compile(
    r"(?i)\b(?:because|caused by|due to|(?:issue|problem|cause|reason) (?:is|was)|no longer"
    r"|expects?\b.{1,200} but|(?:is|are) missing)\b"
)
_GUESS = re.compile(r"(?i)\b(?:let me|let's|might|may|maybe|probably|likely|perhaps|I'll)\b")
_LEAD_IN = re.compile(r"(?i)^(?:I see(?: the \w+)?|ah|oh|right|okay|ok|found it|the issue is clear)\b\W*")


class _Failure(Struct, frozen=True):
    run: Run
    error: Error | None


class _Episode(Struct):
    step: Step
    failures: list[_Failure]
    passed: Run | None = None
    proof: str = ""  # the step that passed
    is_left_behind: bool = False  # something like it passed later, which proves nothing either way


def _culprit(ran: list[Step], output: str, error: Error | None) -> Step:
    """Of several commands on one line, the one that most probably failed."""
    said = error.line if error else ""
    suspects = (
        (step for step in ran if error and step.program == error.missing_program),
        (step for step in ran if step.purpose == "test" and re.search("FAIL|[Aa]ssert", said)),
        (step for step in reversed(ran) if step.is_check and step.purpose in output),
        reversed(ran),
    )
    return next(chain(*suspects))


def _episodes(timeline: Timeline) -> list[_Episode]:
    episodes: list[_Episode] = []
    pending: list[_Episode] = []
    for run in timeline.runs:
        output, ran = run.result.text, [step for step in steps(run.call.text) if not step.is_upkeep]
        if not ran or was_refused(output) or "running in background" in output[:100]:
            continue
        is_hidden = _HIDES_STATUS.search(run.call.text) and _FAILED.search(output)
        if run.result.is_error or (is_hidden and any(step.is_check for step in ran)):
            error = error_in(output)
            step = _culprit(ran, output, error)
            if error and error.missing_program not in step.text and error.missing_program in run.call.text:
                continue  # it only asked whether the program is there
            episode = next((e for e in pending if e.step.text == step.text), None)
            if not episode:
                episodes.append(episode := _Episode(step, []))
                pending = [*pending[-_OPEN_EPISODES:], episode]
            episode.failures.append(_Failure(run, error))
            episode.is_left_behind = False
        elif not is_hidden and not _FILTERED.search(run.call.text):
            for episode in pending:
                failed, error = episode.step, episode.failures[-1].error
                for step in ran:
                    if step.covers(failed, error.line if error else ""):
                        episode.passed, episode.proof = run, step.text
                    elif step.purpose == failed.purpose and not (error and error.missing_program):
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
    is_own_slip = failure.error.nature == "compile" and bool(timeline.edited(before))
    last_edit = timeline.edited(_around(timeline, episode.failures[0].run)[0])[-1:]
    is_new_test = episode.step.purpose == "test" and any(map(_TEST_FILE.search, last_edit))
    is_worked_on = bool(episode.passed or timeline.edited(after))
    return episode.step.purpose == "lint" or ((is_own_slip or is_new_test) and is_worked_on)


def _fix(timeline: Timeline, episode: _Episode, failure: _Failure, error: Error, passed: Run) -> str:
    """What changed between the failure and the pass. Empty if nothing did."""
    start = failure.run.position
    between = timeline.events[start + 1 : min(passed.position, start + 2 * _NEARBY)]
    between = [e for e in between if e.subagent == failure.run.call.subagent and e is not passed.call]
    files = list(dict.fromkeys(timeline.edited(between)))
    failed = {event.ref for event in between if event.is_error}
    lines = [e.text for e in between if e.kind == "call" and e.action == "shell" and e.id not in failed]
    ran = [step for line in (*lines, passed.call.text) for step in steps(line) if not step.is_check]
    remedies = dict.fromkeys(s.text for s in ran if s.name != "git status" and s.text != episode.proof)
    edits = f"edited {listed([code(path, 100) for path in files])}" if files else ""
    runs = f"ran {listed([code(timeline.relative(text), 80) for text in remedies])}" if remedies else ""
    if error.nature != "environment":
        return edits or runs
    was, now = failure.run.call.text, passed.call.text
    if "\n" in now:
        was, now = episode.step.text, episode.proof
    if not runs and now != was and (error.missing_program or not edits):
        return f"ran it as {code(timeline.relative(now), 120)}"
    return " and ".join(filter(None, (runs, edits)))


def _diagnosis(timeline: Timeline, run: Run) -> tuple[str, Evidence] | None:
    reaction = _reaction(_around(timeline, run)[1])
    for sentence in sentences(reaction.text)[:4] if reaction else ():
        cause = _LEAD_IN.sub("", sentence.text)
        if reaction and _CAUSE.search(cause) and not _GUESS.search(cause) and stands_alone(cause):
            return capitalized(timeline.relative(cause)), Evidence.of(reaction, sentence.quote)
    return None


def _problem(timeline: Timeline, episode: _Episode, run: Run, error: Error, fix: str = "") -> Item:
    command, message = timeline.relative(episode.step.text), timeline.relative(error.message)
    evidence = [Evidence.of(run.result, f"{error.line} {error.detail}")]
    details = []
    if diagnosis := _diagnosis(timeline, run):
        details.append(("Root cause", diagnosis[0]))
        evidence.append(diagnosis[1])
    if passed := episode.passed:
        details += [("Fix", capitalized(fix))] if fix else []
        details.append(("Verification", f"{code(timeline.relative(episode.proof), 100)} then passed"))
        proof = passed.result if passed.result.text or not timeline.is_new(passed.call) else passed.call
        evidence.append(Evidence.of(proof, proof.text.rpartition("\n")[2]))
    return Item(
        "problem",
        f"{code(command, 80)} failed with {code(message, 240)}",
        tuple(evidence),
        author_of(run.call),
        is_resolved=bool(passed),
        confidence=0.8 if passed else 0.6,
        topic=episode.step.program,
        signature=error.signature,
        details=tuple(details),
    )


def _is_test_upkeep(timeline: Timeline, run: Run, passed: Run) -> bool:
    """The agent changed the code, then brought a test up to date with it, and had nothing to say on it."""
    fixed = timeline.edited(timeline.events[run.position : min(passed.position, run.position + 2 * _NEARBY)])
    return (
        bool(fixed and timeline.edited(_around(timeline, run)[0]))
        and all(map(_TEST_FILE.search, fixed))
        and not _diagnosis(timeline, run)
    )


def _resolved(timeline: Timeline, episode: _Episode, passed: Run, is_told: bool) -> Iterator[Item]:
    """The episode's first real error, and any other that an earlier item left open."""
    distinct: dict[str, tuple[_Failure, Error]] = {}
    for failure in episode.failures:
        if failure.error:
            distinct.setdefault(failure.error.signature, (failure, failure.error))
    for signature, (failure, error) in distinct.items():
        is_awaited = signature in timeline.open_signatures
        if is_awaited or not (is_told or _is_noise(timeline, episode, failure)):
            fix = _fix(timeline, episode, failure, error, passed)
            is_upkeep = error.nature == "other" and _is_test_upkeep(timeline, failure.run, passed)
            if is_awaited or (not is_upkeep and (fix or error.nature == "environment")):
                is_told = True
                yield _problem(timeline, episode, failure.run, error, fix)


def problems(timeline: Timeline) -> list[Item]:
    """One for each error, in the state in which the session left it."""
    replies = ((n, event) for n, event in enumerate(timeline.events) if event.kind == "reply")
    reassured = max((n for n, reply in replies if _ALL_WELL.search(reply.text)), default=-1)
    found: dict[str, Item] = {}
    told = None  # one pass can end several episodes, which then have one fix
    for episode in sorted(_episodes(timeline), key=lambda e: (e.passed or e.failures[-1].run).position):
        last, items = episode.failures[-1], []
        if episode.passed:
            if episode.passed.position >= timeline.new:
                items = list(_resolved(timeline, episode, episode.passed, episode.passed is told))
                told = episode.passed if items else told
            for failure in episode.failures:
                earlier = found.get(signature := failure.error.signature) if failure.error else None
                if earlier and earlier.is_loose_end:
                    del found[signature]
        elif last.error and last.run.position >= timeline.new and not episode.is_left_behind:
            is_past = episode.step.is_check and reassured > last.run.position
            is_outage = last.error.nature == "environment" and not last.error.missing_program
            # One failed try at a command, and on with the work: the agent found another way.
            is_try = not (episode.step.is_check or episode.failures[1:] or is_outage)
            is_past = is_past or (is_try and len(timeline.events) - last.run.position > _MOVED_ON)
            if not is_past and not _is_noise(timeline, episode, last):
                items = [_problem(timeline, episode, last.run, last.error)]
        found.update({item.signature or item.text: item for item in items})
    return list(found.values())
