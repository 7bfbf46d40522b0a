"""Problems: a command that fails, and what made it pass.

Failures of one command, up to its next pass, are one episode and at most one item.
"""

import re
from collections.abc import Iterator
from itertools import chain, takewhile

from msgspec import Struct

from learnings_assets.analysts.offline.accounts import deeds_in
from learnings_assets.analysts.offline.errors import Error, error_in, was_refused
from learnings_assets.analysts.offline.prose import (
    FAULT,
    Sentence,
    capitalized,
    code,
    listed,
    sentences,
    stands_alone,
    substance,
)
from learnings_assets.analysts.offline.shell import HIDES_STATUS, Step, steps
from learnings_assets.analysts.offline.timeline import Run, Timeline, author_of, closing_messages
from learnings_assets.domain.events import CUT, Event
from learnings_assets.domain.sessions import Evidence, Item

# Both bound the work for each command, which keeps the whole linear.
_OPEN_EPISODES = 40
_NEARBY = 150  # events

_MOVED_ON = 40  # events

_FILTERED = re.compile(r"\| ?(?:e?grep|rg) ")  # neither the status nor the output then shows a pass
_FAILED = re.compile(
    r"(?m)^ {0,8}(?:--- FAIL|FAIL|Traceback \(most|panic: |npm (?:ERR!|error)|error(?:\[\w+\])?: |fatal: "
    r"|E   )|\b[1-9]\d* (?:failed|failing|errors?|issues?)\b|error TS\d|\wError: |^\S+\.\w+:\d+:\d+: (?!warn)"
    r"|command not found|task failed"
)
_WENT_WELL = re.compile(
    r"(?i)\b(?:pass(?:ed|ing)?|ok|success\w*|done|built|finished|installed|started"
    r"|(?:0|no) (?:issues|errors))\b|✓|->"
)
_TEST_FILE = re.compile(r"(?:^|[/_.-])(?:tests?|specs?)[/_.]|[a-z]Tests?\.")
_EXPECTED = re.compile(
    r"(?i)\bas expected|expected (?:to fail|failure)|(?:that's|this is|is) expected|should fail"
    r"|failing test first|(?:verify|confirm|see|watch) (?:\w+ ){1,3}fails?\b|\bTDD\b|\bred (?:phase|step)"
    r"|(?:reproduce|confirm)[sd] the bug|correctly (?:fail|reject|error)"
)
_PLEASED = re.compile(r"(?:Perfect|Excellent|Great|Good)[!.,]")
_NOT_WRITTEN_YET = re.compile(
    r"(?:Import|Attribute|Assertion)Error|NotImplemented|is not a (?:function|constructor)"
)
_RUNS_THE_PROJECT = re.compile(
    r"\./|(?:python[\d.]*|node|deno|bun|npm|pnpm|yarn|uv|pip|make|just|cargo|go|docker|ruby|java|(?:ba)?sh)\b"
)
_SETUP = re.compile(
    r"(?i)config|invalid|missing|not set|requir|version|unsupported|pars|\block\b|reject"
    r"|denied|must|migrat|not exist|unable to|cannot|could not|failed to|timed out|expired|push"
)
_ALL_WELL = re.compile(r"(?i)\b(?:all|the) (?:\w+ ){0,2}(?:tests|checks) (?:now )?(?:are )?pass")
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
        (step for step in ran if said.startswith(f"{step.program}: ")),
        (step for step in ran if step.purpose == "test" and re.search("FAIL|[Aa]ssert", said)),
        (step for step in reversed(ran) if step.is_check and step.purpose in output),
        reversed(ran),
    )
    return next(chain(*suspects))


def _hides_a_failure(call: Event, result: Event) -> bool:
    return bool(HIDES_STATUS.search(call.text) and _FAILED.search(result.text))


def shows_a_pass(call: Event, result: Event) -> bool:
    return not (result.is_error or _hides_a_failure(call, result) or _FILTERED.search(call.text))


def _episodes(timeline: Timeline) -> list[_Episode]:
    episodes: list[_Episode] = []
    pending: list[_Episode] = []
    for run in timeline.runs:
        output, ran = run.result.text, [step for step in steps(run.call.text) if not step.is_upkeep]
        if not ran or was_refused(output) or "running in background" in output[:100]:
            continue
        is_checked = any(step.is_check for step in ran)
        if run.result.is_error or (is_checked and _hides_a_failure(run.call, run.result)):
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
        elif shows_a_pass(run.call, run.result):
            for episode in pending:
                failed, error = episode.step, episode.failures[-1].error
                for step in ran:
                    if step.covers(failed, error.line if error else ""):
                        episode.passed, episode.proof = run, step.text
                    elif step.purpose == failed.purpose and not (error and error.is_specific):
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
    error, reaction = failure.error, _reaction(after)
    if any(said and _EXPECTED.search(said.text) for said in (intention, reaction)):
        return True
    if error.nature == "environment":
        return False
    if error.nature == "other" and reaction and _PLEASED.match(reaction.text):
        return True  # the agent was trying the program, and this is what it hoped to see
    is_errand = not (episode.step.is_check or _RUNS_THE_PROJECT.match(episode.step.text))
    if error.nature == "other" and is_errand and not _SETUP.search(error.line):
        return True  # a tool's word on the state of the moment
    is_own_slip = error.nature == "compile" and bool(timeline.edited(before))
    last_edit = timeline.edited(_around(timeline, episode.failures[0].run)[0])[-1:]
    is_new_test = episode.step.purpose == "test" and any(map(_TEST_FILE.search, last_edit))
    is_test_first = is_new_test and (not error.is_specific or bool(_NOT_WRITTEN_YET.search(error.line)))
    is_worked_on = bool(episode.passed or timeline.edited(after))
    # A linter's finding, whoever ran it, and a type checker's once it is dealt with.
    is_hook = episode.step.name in ("git commit", "git push") and error.nature == "compile"
    if is_hook or (episode.step.purpose == "lint" and not error.is_specific):
        return True
    is_nit = episode.step.purpose == "types" and not error.is_specific
    return (is_nit or is_own_slip or is_test_first) and is_worked_on


def _fix(timeline: Timeline, episode: _Episode, failure: _Failure, error: Error, passed: Run) -> str:
    """What changed between the failure and the pass. Empty if nothing did."""
    start = failure.run.position
    between = timeline.events[start + 1 : min(passed.position, start + 2 * _NEARBY)]
    between = [e for e in between if e.subagent == failure.run.call.subagent and e is not passed.call]
    paths = (path.rpartition("/")[2] if path[:1] == "/" else path for path in timeline.edited(between))
    files = list(dict.fromkeys(paths))
    failed = {event.ref for event in between if event.is_error}
    lines = [e.text for e in between if e.kind == "call" and e.action == "shell" and e.id not in failed]
    ran = [step for line in (*lines, passed.call.text) for step in steps(line)]
    ran = [s for s in ran if not s.is_check or ("build" in s.name and s.purpose != episode.step.purpose)]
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


def _remarks(timeline: Timeline, episode: _Episode, run: Run) -> Iterator[tuple[Event, list[Sentence]]]:
    """What the agent said while this error was the one before it."""
    signatures = {f.run.position: f.error and f.error.signature for f in episode.failures}
    others = [n for n, other in signatures.items() if n > run.position and other != signatures[run.position]]
    end = min(
        [*others, episode.passed.position if episode.passed else timeline.end, run.position + _MOVED_ON]
    )
    for event in takewhile(lambda e: e.kind != "prompt", timeline.events[run.position : end]):
        if event.kind == "reply" and event.subagent == run.call.subagent:
            yield event, sentences(event.text)[:5]


def _diagnosis(timeline: Timeline, episode: _Episode, run: Run) -> tuple[str, Evidence] | None:
    """The last cause that the agent stated, since the earlier ones were guesses or symptoms."""
    found = None
    is_specific = any(f.run is run and f.error and f.error.is_specific for f in episode.failures)
    for reply, said in _remarks(timeline, episode, run):
        for before, sentence in zip([None, *said], said, strict=False):
            cause = _LEAD_IN.sub("", sentence.text)
            is_announced = _FOUND.search(sentence.text) or (before and _FOUND.search(before.text[-30:]))
            is_pointed = (is_announced or (is_specific and not found and "`" in cause)) and FAULT.search(
                cause
            )
            is_cause = (is_pointed or _CAUSE.search(cause)) and not _GUESS.search(cause)
            if is_cause and stands_alone(cause, 5) and substance(cause) >= 3:
                found = capitalized(timeline.relative(cause)), Evidence.of(reply, sentence.quote)
                break
    return found


def _remedy(timeline: Timeline, episode: _Episode, run: Run, passed: Run) -> tuple[str, Evidence] | None:
    """The agent's words for its fix: as it made it, or in a closing message about nothing else."""
    for reply, said in _remarks(timeline, episode, run):
        for sentence in said:
            if found := _REMEDY.search(sentence.text):
                return f"Fixed {timeline.relative(found[1])}", Evidence.of(reply, sentence.quote)
    before = list(takewhile(lambda e: e.kind != "prompt", reversed(_around(timeline, run)[0])))
    after = list(takewhile(lambda e: e.kind != "prompt", _around(timeline, passed)[1]))
    is_only_work = len(before) < _MOVED_ON and not timeline.edited([*before, *after])
    if is_only_work and timeline.edited(timeline.events[run.position : passed.position]):
        for reply in closing_messages(after):
            for deed in deeds_in(timeline, reply)[:1]:
                return deed.text, deed.evidence
    return None


def _proof(passed: Run, step: str) -> Evidence:
    """The last line of output that says so, or else the command."""
    for line in reversed(passed.result.text.rpartition(CUT)[2].splitlines()):
        if _WENT_WELL.search(line):
            return Evidence.of(passed.result, line)
    lines = passed.call.text.rpartition(CUT)[2].strip().splitlines() or [""]
    return Evidence.of(
        passed.call, next((line for line in lines if step.partition(" ")[0] in line), lines[-1])
    )


def _problem(timeline: Timeline, episode: _Episode, run: Run, error: Error, fix: str = "") -> Item:
    command, message = timeline.relative(episode.step.text), timeline.relative(error.message)
    evidence = [Evidence.of(run.result, f"{error.line} {error.detail}")]
    details = []
    if diagnosis := _diagnosis(timeline, episode, run):
        details.append(("Root cause", diagnosis[0]))
        evidence.append(diagnosis[1])
    if passed := episode.passed:
        if fix and (remedy := _remedy(timeline, episode, run, passed)):
            fix = f"{remedy[0]}; {fix}"
            evidence.append(remedy[1])
        details += [("Fix", capitalized(fix))] if fix else []
        details.append(("Verification", f"{code(timeline.relative(episode.proof), 100)} then passed"))
        evidence.append(_proof(passed, episode.proof))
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


def _teaches(timeline: Timeline, episode: _Episode, run: Run, error: Error, passed: Run) -> bool:
    """That a test failed and a file was edited is of no use without the reason."""
    if error.is_specific:
        return True
    is_explained = bool(_diagnosis(timeline, episode, run) or _remedy(timeline, episode, run, passed))
    if error.nature == "test":
        # Nor is it news that the agent changed the code, and then brought a test up to date with it.
        fixed = timeline.edited(timeline.events[run.position : min(passed.position, run.position + _NEARBY)])
        is_upkeep = all(map(_TEST_FILE.search, fixed)) and timeline.edited(_around(timeline, run)[0])
        return is_explained and not is_upkeep
    return is_explained or (bool(error.signature) and passed.position - run.position <= _MOVED_ON)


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
            is_changed = bool(fix) or error.nature == "environment"
            if is_awaited or (is_changed and _teaches(timeline, episode, failure.run, error, passed)):
                is_told = True
                yield _problem(timeline, episode, failure.run, error, fix)


def problems(timeline: Timeline) -> list[Item]:
    """One for each error, in the state in which the session left it."""
    replies = ((n, event) for n, event in enumerate(timeline.events) if event.kind == "reply")
    reassured = max((n for n, reply in replies if _ALL_WELL.search(reply.text)), default=-1)
    found: dict[str, Item] = {}
    accounts: set[tuple[tuple[str, str], ...]] = set()
    told = None  # one pass can end several episodes, which then have one fix
    for episode in sorted(_episodes(timeline), key=lambda e: (e.passed or e.failures[-1].run).position):
        so_far = [failure for failure in episode.failures if failure.run.position < timeline.end]
        if not so_far:
            continue
        last, items = so_far[-1], []
        if episode.passed:
            if timeline.is_new(episode.passed.position):
                items = list(_resolved(timeline, episode, episode.passed, episode.passed is told))
                told = episode.passed if items else told
            for failure in episode.failures:
                earlier = found.get(signature := failure.error.signature) if failure.error else None
                if earlier and earlier.is_loose_end:
                    del found[signature]
        elif last.error and last.run.position >= timeline.new and not episode.is_left_behind:
            is_past = episode.step.is_check and reassured > last.run.position
            is_lasting = last.error.is_specific and not last.error.missing_program
            # One failed try at a command, and on with the work: the agent found another way.
            is_try = not (episode.step.is_check or episode.failures[1:] or is_lasting)
            is_past = is_past or (is_try and len(timeline.events) - last.run.position > _MOVED_ON)
            if not is_past and not _is_noise(timeline, episode, last):
                items = [_problem(timeline, episode, last.run, last.error)]
        for item in items:
            # Two errors with one stated cause and one fix are one problem.
            account = item.details[:2] if item.is_resolved and len(item.details) > 2 else ()
            if account not in accounts or item.signature in timeline.open_signatures:
                found[item.signature or item.text] = item
            accounts |= {account} - {()}
    return list(found.values())
