"""Chooses the episodes that are worth reporting, and turns them into problem items."""

import re
from collections.abc import Iterator

from learnings_assets.analysts.offline.episodes import (
    MOVED_ON,
    NEARBY,
    Episode,
    Failure,
    episodes_in,
    events_around,
)
from learnings_assets.analysts.offline.errors import Error
from learnings_assets.analysts.offline.explanations import changes_made, diagnosis_of, proof_of, remedy_of
from learnings_assets.analysts.offline.fixes import trusted
from learnings_assets.analysts.offline.prose import (
    capitalized,
    code_span,
)
from learnings_assets.analysts.offline.timeline import Run, Timeline, author_of
from learnings_assets.domain.sessions.events import Event
from learnings_assets.domain.sessions.session import Evidence, Item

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


def _reaction(after: list[Event]) -> Event | None:
    """Return the agent's first reply to a result, if it came before any other command or prompt."""
    first = next((e for e in after if e.kind in ("reply", "prompt") or e.action == "shell"), None)
    return first if first and first.kind == "reply" else None


def _is_noise(timeline: Timeline, episode: Episode, failure: Failure) -> bool:
    """Return whether a failure is a normal part of the work, like a test meant to fail or a lint finding."""
    if not failure.error:
        return True
    before, after = events_around(timeline, failure.run)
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
        return True  # a tool only reported a temporary state
    is_own_slip = error.nature == "compile" and bool(timeline.edited(before))
    last_edit = timeline.edited(events_around(timeline, episode.failures[0].run)[0])[-1:]
    is_new_test = episode.step.purpose == "test" and any(map(_TEST_FILE.search, last_edit))
    is_test_first = is_new_test and (not error.is_specific or bool(_NOT_WRITTEN_YET.search(error.line)))
    is_worked_on = bool(episode.passed or timeline.edited(after))
    # A linter's finding, whoever ran it, and a type checker's once it is dealt with.
    is_hook = episode.step.name in ("git commit", "git push") and error.nature == "compile"
    if is_hook or (episode.step.purpose == "lint" and not error.is_specific):
        return True
    is_nit = episode.step.purpose == "types" and not error.is_specific
    return (is_nit or is_own_slip or is_test_first) and is_worked_on


def _is_left_aside(timeline: Timeline, run: Run, error: Error) -> bool:
    """Return whether the work went on in spite of an error, so that the agent had found another way."""
    later = [other for other in timeline.runs if other.position > run.position and not other.result.is_error]
    return error.nature != "test" and (
        any("git commit" in other.call.text for other in later)
        or (error.nature == "environment" and bool(later))
    )


def _problem(timeline: Timeline, episode: Episode, run: Run, error: Error, fix: str = "") -> Item:
    command, message = timeline.relative(episode.step.text), timeline.relative(error.message)
    evidence = [Evidence.of(run.result, f"{error.line} {error.detail}")]
    details = []
    if diagnosis := diagnosis_of(timeline, episode, run):
        details.append(("Root cause", diagnosis[0]))
        evidence.append(diagnosis[1])
    if passed := episode.passed:
        if fix and (remedy := remedy_of(timeline, episode, run, passed)):
            fix = f"{remedy[0]}; {fix}"
            evidence.append(remedy[1])
        details += [("Fix", capitalized(fix))] if fix else []
        details.append(("Verification", f"{code_span(timeline.relative(episode.proof), 100)} then passed"))
        evidence.append(proof_of(passed, episode.proof))
    text = f"{code_span(command, 80)} failed with {code_span(message, 240)}"
    return Item(
        "problem",
        text,
        tuple(evidence),
        author_of(run.call),
        is_resolved=bool(passed),
        confidence=0.8 if passed else 0.4 if _is_left_aside(timeline, run, error) else 0.6,
        topic=episode.step.program,
        signature=error.signature,
        details=trusted(text, details),
    )


def _is_instructive(timeline: Timeline, episode: Episode, run: Run, error: Error, passed: Run) -> bool:
    """Return whether a fixed error is worth reporting.

    That a test failed and a file was edited is of no use without the reason.
    """
    if error.is_specific:
        return True
    is_explained = bool(diagnosis_of(timeline, episode, run) or remedy_of(timeline, episode, run, passed))
    if error.nature == "test":
        # Nor is it news that the agent changed the code, and then brought a test up to date with it.
        fixed = timeline.edited(timeline.events[run.position : min(passed.position, run.position + NEARBY)])
        is_upkeep = all(map(_TEST_FILE.search, fixed)) and timeline.edited(events_around(timeline, run)[0])
        return is_explained and not is_upkeep
    return is_explained or (bool(error.signature) and passed.position - run.position <= MOVED_ON)


def _resolved_problems(timeline: Timeline, episode: Episode, passed: Run, is_told: bool) -> Iterator[Item]:
    """Yield a problem for the episode's first real error, and any other that an earlier item left open."""
    distinct: dict[str, tuple[Failure, Error]] = {}
    for failure in episode.failures:
        if failure.error:
            distinct.setdefault(failure.error.signature, (failure, failure.error))
    for signature, (failure, error) in distinct.items():
        is_awaited = signature in timeline.open_signatures
        if is_awaited or not (is_told or _is_noise(timeline, episode, failure)):
            fix = changes_made(timeline, episode, failure, error, passed)
            is_changed = bool(fix) or error.nature == "environment"
            if is_awaited or (is_changed and _is_instructive(timeline, episode, failure.run, error, passed)):
                is_told = True
                yield _problem(timeline, episode, failure.run, error, fix)


def problems(timeline: Timeline) -> list[Item]:
    """Return one problem for each error, resolved or not as the session left it."""
    replies = ((n, event) for n, event in enumerate(timeline.events) if event.kind == "reply")
    reassured = max((n for n, reply in replies if _ALL_WELL.search(reply.text)), default=-1)
    found: dict[str, Item] = {}
    accounts: set[tuple[tuple[str, str], ...]] = set()
    told = None  # one pass can end several episodes, which then have one fix
    for episode in sorted(episodes_in(timeline), key=lambda e: (e.passed or e.failures[-1].run).position):
        so_far = [failure for failure in episode.failures if failure.run.position < timeline.end]
        if not so_far:
            continue
        last, items = so_far[-1], []
        if episode.passed:
            if timeline.is_new(episode.passed.position):
                items = list(_resolved_problems(timeline, episode, episode.passed, episode.passed is told))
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
            is_past = is_past or (is_try and len(timeline.events) - last.run.position > MOVED_ON)
            if not is_past and not _is_noise(timeline, episode, last):
                items = [_problem(timeline, episode, last.run, last.error)]
        for item in items:
            # Two errors with one stated cause and one fix are one problem.
            account = item.details[:2] if item.is_resolved and len(item.details) > 2 else ()
            if account not in accounts or item.signature in timeline.open_signatures:
                found[item.signature or item.text] = item
            accounts |= {account} - {()}
    return list(found.values())
