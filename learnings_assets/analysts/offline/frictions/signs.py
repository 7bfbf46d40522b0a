"""Finds in one session all that would be a friction if other sessions had it too."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from learnings_assets.analysts.offline.episodes import shows_a_pass
from learnings_assets.analysts.offline.errors import error_in, line_of_slip, was_refused
from learnings_assets.analysts.offline.frictions.instructions import requests_in
from learnings_assets.analysts.offline.prose import code_span, sentences
from learnings_assets.analysts.offline.shell import Step, steps
from learnings_assets.domain.ledger import Friction
from learnings_assets.domain.sessions.events import PLAN_APPROVED, Event
from learnings_assets.domain.sessions.shell import commands
from learnings_assets.domain.sessions.typed import typed_in, without_wrappers
from learnings_assets.domain.text.strings import one_line

LINT = "lint: "  # how the key of a linter's findings starts
_WRITING_CODE = re.compile(r"used\b|no test|nothing to commit|could not apply")
_TYPED = 1500  # characters. A longer prompt is mostly pasted
_NEARBY = 8  # commands, among which the remedy is looked for
_PARTICULARS = re.compile(r"""(['"`]).{1,200}?\1|\S*\d\S*|(?<=matches found: ).*""")
_PREFIX = re.compile(
    r"\b(?!(?:IFS|LC_ALL|NO_COLOR|\w*(?:DEBUG|PAGER|BACKTRACE|VERBOSE|_LOG))=)[A-Z][A-Z\d_]++(?==[^\s$(])"
    r"|\b(?:source|nvm use|conda activate) \S+|^\. \S+|\b(?:sudo|corepack)\b|--with \S+"
)
_OTHER_LAUNCHER = re.compile(
    r"(?:mise (?:x|exec)|nix(?:-shell| develop)|direnv exec|asdf exec|xvfb-run)\b.{0,60}? -- "
)
_LOOKUP = re.compile(
    r"(?:man \S+|\S+(?: [a-z-]+){0,2} (?:--help|help|tasks|tasks? (?:ls|list)|--list))(?= |$)"
)
_ASKS_FOR_HELP = re.compile(r"help|man |task|--list")
_CHECKS = {
    "lint": r"lint\w*|clippy|ruff|eslint|rubocop|fmt|gofmt|format\w*|prettier",
    "types": r"type-?check\w*|type errors?|mypy|tsc|pyright",
    "test": r"tests?|pytest|e2e",
    "build": r"build",
}
_CHECK = re.compile("|".join(rf"\b(?P<{name}>{words})\b" for name, words in _CHECKS.items()), re.IGNORECASE)
_REMOTE = re.compile(r"(?i)\b(?:CI|pipeline|(?:github|gh) actions?|checks)\b|/actions/runs/")
_FAILS = re.compile(
    r"(?i)\b(?<!should )(?<!a )(?:fail(?:s|ed|ing|ures?)?|broken?|red|errors|(?:an|fmt|lint"
    r"|this) error|complain\w*)\b"
)
_FAILED_JOB = re.compile(r"(?m)^([^\t\n]{1,60})\tfail\t|^X ([^\n]{1,60}) in \d")
# What a linter prints, also where another command has run it.
_LINTERS = {
    "Prettier": r"Code style issues found",
    "markdownlint": r" MD\d{3}/[a-z]",
    "ESLint": r"✖ \d+ problems? \([1-9]",
    "Ruff or flake8": r"\.py:\d+:\d+: [A-Z]{1,4}\d{3} |^Would reformat|^[A-Z]{1,4}\d{3} \[\*\]",
    "golangci-lint": r"\.go:\d+:\d+: .* \((?!typecheck)[a-z]+\)$",
    "Clippy": r"-D clippy::",
    "rustfmt": r"^Diff in \S+\.rs",
}
_LINTED = re.compile("|".join(f"({sign})" for sign in _LINTERS.values()), re.MULTILINE)
_MISSING = re.compile(r"(?i)no such file|does not exist")
_EVERYDAY = re.compile(
    r"(?i)doesn't want to|interrupted|rejected|aborted|not been read|modified since|to replace"
    r"|No changes to make"
    r"|sibling tool|cancell?ed|approval|permission|InputValidation|EISDIR|expected lines"
)
_SKIPS_A_GUARD = re.compile(
    r"--no-verify|--legacy-peer-deps|--break-system-packages|--no-sandbox|--insecure|--no-gpg-sign"
)
_TERMINAL = re.compile(r"\[[yY]/[nN]\]|\(y(?:es)?/no?\b|^Enter pass|^(?:Username|Password) for ")


class Sign(NamedTuple):
    kind: Friction
    key: str  # "" for an instruction, whose like is known only beside other sessions'
    text: str
    event: Event
    quote: str
    remedy: str = ""
    signature: str = ""


class _Run(NamedTuple):
    call: Event
    result: Event
    steps: Sequence[Step]


def signs_in(events: Sequence[Event], folder: str) -> Iterator[Sign]:
    """Yield the signs among a session's standing events. `folder` is where it ran."""
    results = {event.ref: event for event in events if event.kind == "result"}
    runs: list[_Run] = []
    later: list[tuple[Event, int]] = []  # each prompt, with the number of runs before it
    for event in events:
        if event.kind == "call" and event.action == "shell" and event.id in results:
            line = (
                event.text.replace(f"cd {folder} && ", "").replace(f"{folder}/", "") if folder else event.text
            )
            runs.append(_Run(event, results[event.id], steps(line)))
        elif event.kind == "call" and event.tool in ("WebFetch", "WebSearch", "webfetch") and event.text:
            yield Sign("lookup", event.text.partition("#")[0].lower(), event.text, event, event.text)
        elif (
            event.action == "read"
            and (result := results.get(event.id))
            and _MISSING.search(result.text[:200])
        ):
            path = event.text.removeprefix(f"{folder}/")
            text = f"{code_span(path, 160)} is looked for, and does not exist"
            yield Sign("error", f"missing {path}", text, event, event.text)
        elif event.kind == "call" and (result := results.get(event.id)) and result.is_error:
            yield from _tool_failure(event, result)
        elif event.kind in ("prompt", "command") and not event.subagent:
            later.append((event, len(runs)))
    for event, count in later:
        yield from _typed(event, runs[count : count + 5 * _NEARBY])
    for number, run in enumerate(runs):
        following = runs[number + 1 : number + 1 + _NEARBY]
        yield from _failure(run, following)
        yield from _workarounds(run)
        yield from _lookups(run, following)
        if run.call.text.startswith(("gh pr checks", "gh run ")):
            for job in _FAILED_JOB.finditer(run.result.text):
                yield from _late_check(job[0], run.result, runs[number : number + 5 * _NEARBY])


def _passing(runs: Sequence[_Run]) -> Iterator[Step]:
    return (step for run in runs if shows_a_pass(run.call, run.result) for step in run.steps)


def _typed(event: Event, following: Sequence[_Run]) -> Iterator[Sign]:
    """Yield a prompt's instructions, its report of a failing check, and the error that is pasted in it."""
    typed, whole = typed_in(event), without_wrappers(event.text)
    for sentence in sentences(typed) if len(typed) <= _TYPED else ():
        is_report = _FAILS.search(sentence.text) and len(sentence.text) < 120
        if is_report and (found := list(_late_check(sentence.quote, event, following, is_told=True))):
            yield from found
        elif not (error_in(sentence.text) or _TERMINAL.search(sentence.text)):
            yield from (
                Sign("instruction", "", said, event, sentence.quote) for said in requests_in(sentence.text)
            )
    if event.kind == "prompt" and not whole.startswith(PLAN_APPROVED):
        asked = next((line for line in map(one_line, whole.splitlines()) if _TERMINAL.search(line)), "")
        pasted = whole if "\n" in whole else whole.partition(": ")[2] if not error_in(whole) else whole
        if (error := error_in(pasted)) and error.signature and (":" in error.line or error.is_specific):
            yield Sign(
                "error",
                error.signature,
                f"Pasted: {code_span(error.message, 160)}",
                event,
                error.line,
                "",
                error.signature,
            )
        elif asked:
            yield Sign("error", _shape(asked), f"Pasted: {code_span(asked, 160)}", event, asked)


def _late_check(said: str, event: Event, following: Sequence[_Run], is_told: bool = False) -> Iterator[Sign]:
    """Yield the check that is said to fail, once the agent has handed its work over."""
    named = _CHECK.search(said)
    if named or (is_told and _REMOTE.search(said)):
        passed = [step for step in _passing(following) if step.is_check]
        purpose = str(named.lastgroup) if named else next((step.purpose for step in passed), "CI")
        remedy = next((step.whole for step in passed if step.purpose == purpose and not step.targets), "")
        yield Sign("late_check", purpose, one_line(said, 200), event, said, remedy)


def _tool_failure(call: Event, result: Event) -> Iterator[Sign]:
    """Yield what a tool or the client has against a call, unless every agent meets that now and then."""
    said = one_line(re.sub("</?tool_use_error>", "", result.text[:400])).partition(". ")[0]
    if len(said.split()) > 3 and not _EVERYDAY.search(result.text[:400]):
        what = code_span(call.text, 80) if call.action == "shell" else f"The tool {call.tool}"
        key = f"{call.tool} {' '.join(_shape(said).split()[:5])}"
        yield Sign("error", key, f"{what} fails with {code_span(said, 160)}", result, said)


def _shape(message: str) -> str:
    return one_line(_PARTICULARS.sub("…", message), 120).casefold()


def _failure(run: _Run, following: Sequence[_Run]) -> Iterator[Sign]:
    """Yield a command's error, unless it is the usual one of code that is being written."""
    output = run.result.text
    if output.startswith("<tool_use_error>"):
        yield from _tool_failure(run.call, run.result)
    if not (run.result.is_error or any(step.is_check for step in run.steps)) or was_refused(output):
        return
    if shows_a_pass(run.call, run.result) or not output:
        return
    error, slip = error_in(output), line_of_slip(output) if run.result.is_error else ""
    linted = next((step for step in run.steps if step.purpose == "lint"), None)
    step = next((s for s in reversed(run.steps) if not s.is_upkeep), None)
    if found := _LINTED.search(output):
        start, linter = output.rfind("\n", 0, found.start()) + 1, list(_LINTERS)[(found.lastindex or 1) - 1]
        line = output[start:].partition("\n")[0]
        yield Sign(
            "error",
            f"{LINT}{linter}",
            f"{linter} rejects new code, as in {code_span(line, 160)}",
            run.result,
            line,
            linted.whole if linted else "",
        )
        return
    if error and error.is_specific:
        key, line = error.signature, error.line
    elif slip and not (error or _WRITING_CODE.search(slip)):
        key, line = slip.casefold() if _MISSING.search(slip) else _shape(slip), slip
    elif error and error.nature == "other" and error.signature:
        key, line = error.signature, error.line
    else:
        return
    # Of several commands, one that has a word which the error quotes is the one that failed.
    named = [" ".join(words) for words in commands(run.call.text)]
    quoted = [found[0].strip("'\"`") for found in _PARTICULARS.finditer(line)]
    blamed = next((one for one in named if any(len(word) > 3 and word in one for word in quoted)), "")
    # Otherwise, of several it is only a guess.
    is_known = blamed or len([step for step in run.steps if not step.is_upkeep] or named) == 1
    step = None if blamed and step and step.text not in blamed else step
    ran = step.whole if step else blamed or "".join(named[-1:])
    others = (s.whole for s in _passing(following) if step and _is_variant(s, step))
    text = f"{code_span(ran, 80) if is_known else 'A command'} fails with {code_span(line, 160)}"
    yield Sign("error", key, text, run.result, line, next(others, ""), error.signature if error else "")


def _is_variant(step: Step, failed: Step) -> bool:
    """Return whether a command is the one that failed, with a few words changed."""
    these, those = set(step.whole.split()), set(failed.whole.split())
    return step.name == failed.name and these != those and 2 * len(these & those) > len(those)


def _workarounds(run: _Run) -> Iterator[Sign]:
    for step in run.steps if not run.result.is_error else ():
        prefix = (
            _OTHER_LAUNCHER.match(step.text)
            or _PREFIX.search(step.launcher)
            or _SKIPS_A_GUARD.search(step.text)
        )
        if prefix and not step.is_upkeep:
            yield Sign(
                "workaround",
                prefix[0].strip(),
                one_line(step.whole, 200),
                run.call,
                run.call.text,
                step.whole,
            )


def _lookups(run: _Run, following: Sequence[_Run]) -> Iterator[Sign]:
    for words in commands(run.call.text) if _ASKS_FOR_HELP.search(run.call.text) else ():
        if found := _LOOKUP.match(" ".join(words)):
            subject = [word for word in found[0].split() if word not in ("man", "help", "--help")][:2]
            used = next(
                (s.whole for s in _passing(following) if s.text.split()[: len(subject)] == subject), ""
            )
            yield Sign("lookup", " ".join(subject).removesuffix("s"), found[0], run.call, run.call.text, used)
