"""Groups failed commands into episodes. An episode is the failures of one command, up to its next pass."""

import re
from itertools import chain

from msgspec import Struct

from learnings_assets.analysts.offline.errors import Error, error_in, was_refused
from learnings_assets.analysts.offline.shell import HIDES_STATUS, Step, steps
from learnings_assets.analysts.offline.timeline import Run, Timeline
from learnings_assets.domain.sessions.events import Event

# These limits bound the work for each command, which keeps the running time linear.
_OPEN_EPISODES = 40
NEARBY = 150  # events

MOVED_ON = 40  # events

_FILTERED = re.compile(r"\| ?(?:e?grep|rg) ")  # neither the status nor the output then shows a pass
_FAILED = re.compile(
    r"(?m)^ {0,8}(?:--- FAIL|FAIL|Traceback \(most|panic: |npm (?:ERR!|error)|error(?:\[\w+\])?: |fatal: "
    r"|E   )|\b[1-9]\d* (?:failed|failing|errors?|issues?)\b|error TS\d|\wError: |^\S+\.\w+:\d+:\d+: (?!warn)"
    r"|command not found|task failed"
)


class Failure(Struct, frozen=True):
    run: Run
    error: Error | None


class Episode(Struct):
    """The failures of one command, and the run in which it then passed, if any."""

    step: Step
    failures: list[Failure]
    passed: Run | None = None
    proof: str = ""  # the step that passed
    is_left_behind: bool = False  # something like it passed later, which proves nothing either way


def _failed_step(ran: list[Step], output: str, error: Error | None) -> Step:
    """Return the command that most probably failed, of several on one line."""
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
    """Return whether the result proves that the command passed. A pipe or a filter can hide a failure."""
    return not (result.is_error or _hides_a_failure(call, result) or _FILTERED.search(call.text))


def episodes_in(timeline: Timeline) -> list[Episode]:
    episodes: list[Episode] = []
    pending: list[Episode] = []
    for run in timeline.runs:
        output, ran = run.result.text, [step for step in steps(run.call.text) if not step.is_upkeep]
        if not ran or was_refused(output) or "running in background" in output[:100]:
            continue
        is_checked = any(step.is_check for step in ran)
        if run.result.is_error or (is_checked and _hides_a_failure(run.call, run.result)):
            error = error_in(output)
            step = _failed_step(ran, output, error)
            if error and error.missing_program not in step.text and error.missing_program in run.call.text:
                continue  # it only asked whether the program is there
            episode = next((e for e in pending if e.step.text == step.text), None)
            if not episode:
                episodes.append(episode := Episode(step, []))
                pending = [*pending[-_OPEN_EPISODES:], episode]
            episode.failures.append(Failure(run, error))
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


def events_around(timeline: Timeline, run: Run) -> tuple[list[Event], list[Event]]:
    """Return the events of the same thread shortly before a run, and those shortly after."""
    before = timeline.events[max(0, run.position - NEARBY) : run.position]
    after = timeline.events[run.position + 1 : run.position + NEARBY]
    thread = run.call.subagent
    return [e for e in before if e.subagent == thread], [e for e in after if e.subagent == thread]
