"""Finds the line of a command's output that names its error, and what kind of error that is."""

import re
from functools import lru_cache
from itertools import pairwise
from typing import Literal

from msgspec import Struct

from learnings_assets.domain.sessions.events import CUT
from learnings_assets.domain.text.strings import one_line

# environment: the machine, a service or a dependency. exception: one with a name and a message.
# compile: code that does not build or type-check. test: no more than that a test failed.
Nature = Literal["environment", "exception", "compile", "test", "other"]

_ENVIRONMENT = re.compile(
    r"command not found|\d: \S+: not found$|is not recognized as|No module named"
    r"|Cannot find (?:module|package) '[^.]|no required module provides"
    r"|undefined reference to|[Uu]ndefined symbol|\bld: (?:cannot find|library)|linker `\S+` not found"
    r"|error while loading shared|\.h: No such file|\.h' file not found"
    r"|\bE(?:CONN\w+|ADDRINUSE|ACCES|PERM|NOSPC|NOTFOUND|TIMEDOUT|RESOLVE|MFILE)\b"
    r"|(?i:connection (?:refused|reset|timed out)"
    r"|(?:could not|cannot|unable to|failed to) (?:connect|resolve host)|permission denied(?!: ?$)"
    r"|address already in use|no space left|out of memory|authentication failed"
    r"|certificate (?:verify|has expired)|not trusted|database is locked|operation not permitted)"
)
_COMPILE = re.compile(
    r"\berror(?:\[E\d+\]| TS\d+| CS\d+):|^\S+\.\w{1,5}:\d+:\d+: |^\S+\.\w{1,5}:\d+: error: "
    r"|^(?:\S+\.\w{1,5}|\d+):\d+(?::\d+)? error |\.\w+:\d+:\d+ - error\b|^TSError"
    r"|\b(?:Syntax|Indentation|Name|Reference)Error\b"
)
_EXCEPTION = re.compile(
    r"^(?:E |Uncaught |Caused by: |(?:FAILED|ERROR) \S+ - )?"
    r"(?:(?:[\w.:]+(?:Error|Exception)|[a-z][\w.]*\.[A-Z]\w+)(?: \[\w+\])?: \S|panic: |Error: E[A-Z]{4})"
)
_TEST = re.compile(
    r"^(?:FAILED \S+::\S+(?: - (?:assert|Assert).*)?$|--- FAIL: |● .+ › |FAIL .+ > |\(fail\) |E assert)"
    r"|AssertionError(?:$|.{0,20}: (?:assert|[Ee]xpected|.* != ))|\bexpect\("
)
_NATURES: dict[Nature, re.Pattern[str]] = {"test": _TEST, "compile": _COMPILE, "exception": _EXCEPTION}
_TALLY = re.compile(r"(?m)^FAIL|\b[1-9]\d* pass")
# Patterns for the line that names the error, most informative first. The last two match loosely.
_KEY_LINES = (
    _EXCEPTION,
    _COMPILE,
    _ENVIRONMENT,
    re.compile(
        r"^! \[(?:remote )?rejected\]|^(?:FAILED \S+::|--- FAIL: |● .+ › |FAIL .+ > |\(fail\) )|panicked at"
    ),
    re.compile(r"^E assert|^AssertionError"),
    re.compile(r"(?i)^(?:\S+ )?(?:fatal|error|err!)(?:\[\w+\])?:? (?!Trace:)\S|^[×✗✘❌]"),
    re.compile(
        r"(?i)\b(?:failed(?: to|:)|unable to|cannot|could not|not found|timed out|segmentation fault|mismatch"
        r"|does not exist|error: )"
    ),
)
_WITH_DETAIL = re.compile(
    r"--- FAIL: .*\n\S+_test\.go:\d+: .*(?i:want|got|expect|fail|error|should)|.*panicked at \S+\n\S|● .*\n\S"
)
# A runner's verdict, a log line or quoted source: each can hold the word "error" without naming one.
_VERDICT = re.compile(
    r"(?i)^(?:warn|hint|note|ok\b|pass\b|✓|at |raise |>|\d+ +\||[\d/:. TZ-]{16}(?!.*(?-i:ERROR|FATAL)))"
    r"|\b(?:INFO|WARN|WARNING|DEBUG)\b|(?:task|job \S+) failed|exit(?:ed with)? (?:code|status)"
    r"|command failed|could not compile|aborting due to|errors were emitted|test failed, to rerun"
    r"|complete log of this run|ELIFECYCLE|\] Error \d+$|^npm \S+ (?:code|errno|path|syscall|command) "
)
_REFUSED = re.compile(
    r"doesn't want to (?:proceed|take)|<tool_use_error>|requires? approval|was blocked\. For security"
    r"|Permission (?:to use|for this)|Request interrupted|requested permissions|rejected by (?:the )?user"
    r"|ToolUse:|aborted by user"
)
_SLIP = re.compile(
    r"(?i)no such file or directory|directory not found|ENOENT|no matches found|did not match any|^usage:"
    r"|(?:unknown|unrecognized|illegal|invalid|unexpected) (?:flag|option|argument|(?:sub)?command|shorthand)"
    r"|flag provided but not|no task \S+ found|missing script|no rule to make|could not apply|not a git repo"
    r"|(?:unused|not used|never used)\b|^\(eval\):\d+: (?!command not)|^jq: |no tests? (?:ran|found|files)"
    r"|can't open file|nothing to commit|no upstream branch|paths are ignored"
    r"|or any parent directory"
)
_MISUSE = re.compile(r"(?i)^(?:unknown|unrecognized|unsupported|invalid) \w+|still in progress")
_SHELL_PREFIX = re.compile(r"^(?:\(eval\)|\S*\b(?:ba|z|da)?sh):(?: line)? ?(?:\d+:)? ")
_LABEL = re.compile(
    r"^(?:E |\[[\w:-]+\] (?!\S+ -> )|npm (?:ERR!|error) |✘ \d+ |[×✗✘❌!●] |--- |Rebasing \(\S+?\))+"
    r"| \([\d.]+s\)$| \[[\d.]+ms\]$"
)
_MISSING = re.compile(r"^command not found: (\S+)|^(\S+): (?:command )?not found$")
_VARYING = (
    (_MISSING, r"\1\2: command not found"),
    (re.compile(r"^(?:FAILED|ERROR) \S+ - (?=[\w.]+: )|^(?i:error|fatal): | \(\d+\)(?= panicked)"), ""),
    (re.compile(r"^\S+\.\w{1,5}(?::\d+(?::\d+)?:?|\(\d+,\d+\):)(?: -)? "), ""),
    (re.compile(r"(?<=') (?:imported )?from \S+$|^.*(?=undefined reference to)"), ""),
    (re.compile(r".*(no required module provides package [^\s;]+).*"), r"\1"),
    (re.compile(r"\[rejected\] \S+ -> \S+"), "[rejected]"),
    (re.compile(r"(?<![\w:/@.-])(?:[A-Za-z]:|~)?(?:[/\\][\w.@+~-]+)+[/\\]"), ""),
    (
        re.compile(
            r"(\.(?:py|go|rs|rb|[jt]sx?|java|kt|c|cpp|cs|php|sh))(?::\d+)+|,? (?:line|column|pid) \d+"
        ),
        r"\1",
    ),
    (re.compile(r"\b(?:0x[0-9a-f]+|[0-9a-f]{8}(?:-[0-9a-f]{4,12}){4}|(?=[a-f]*\d)[0-9a-f]{7,64})\b"), "#"),
    (re.compile(r"\(?\b\d+(?:\.\d+)? ?(?:ms|s|seconds)\b\)?|\d{4}-\d\d-\d\d[T ][\d:.]+Z?"), ""),
)
_GENERIC = re.compile(
    r"(?:\W|\d|assert(?:ion)?|error|exception|fail(?:ed|ure)?|fatal|tests?|build|true|false|none|expected"
    r"|received|to|be|equal|got|not|found|unknown|timed out|command|after|an|occurred)*+"
)


class Error(Struct, frozen=True):
    """The line of a command's output that names its error."""

    line: str  # as it was printed
    nature: Nature
    detail: str = ""  # the next line, where this one only names a test

    @property
    def message(self) -> str:
        return f"{_LABEL.sub('', _SHELL_PREFIX.sub('', self.line))} {self.detail}".strip()

    @property
    def is_specific(self) -> bool:
        """Return whether another session could meet this error, so it is worth keeping without a cause."""
        return self.nature in ("environment", "exception") and bool(self.signature)

    @property
    def missing_program(self) -> str:
        found = _MISSING.search(self.message)
        return found[1] or found[2] if found else ""

    @property
    def signature(self) -> str:
        """Return a key that is equal wherever this error occurs, or "" if many errors would share it."""
        # Whether a test's detail follows its name depends on the runner's flags. A panic needs its own.
        text = self.message if "panicked at" in self.line else self.message.removesuffix(self.detail)
        for varying, replacement in _VARYING:
            text = varying.sub(replacement, text)
        text = one_line(text, 200).casefold().rstrip(".")
        return "" if _GENERIC.fullmatch(text) else text


def was_refused(output: str) -> bool:
    """Return whether the command was refused, and so neither failed nor passed."""
    return bool(_REFUSED.search(output[:400]))


def line_of_slip(output: str) -> str:
    """Return the line that names a wrong path, flag or the like, which matters only if it keeps coming."""
    lines = (one_line(line[:500]) for line in output.splitlines()[:40])
    return next(
        (_SHELL_PREFIX.sub("", line) for line in lines if _SLIP.search(line) or _MISUSE.search(line)), ""
    )


@lru_cache(maxsize=512)  # several rules ask
def error_in(output: str) -> Error | None:
    """Return the error that the output names, or None if there is none or it is a slip like a wrong path."""
    if "no changes added to commit" in output or 'File "<string>"' in output[:200]:
        return None  # the second is a throwaway script at the end of a pipe
    whole = re.sub(rf"(?m)^.*\n{re.escape(CUT)}\n.*", CUT, output)
    lines = [one_line(line)[:500] for line in whole.splitlines() if line.strip()]
    telling = [(line, after) for line, after in pairwise([*lines, ""]) if not _VERDICT.search(line)]
    # In a long output, a loose match is what some passing test printed, unless it comes at the end. Even
    # there it is, if the cut took the name of the failing test.
    ending = set(lines[lines.index(CUT) :] if CUT in lines else lines)
    is_name_lost = CUT in lines and _TALLY.search(whole)
    vague = None
    for sign in _KEY_LINES[:-2] if is_name_lost else _KEY_LINES:
        scope = [pair for pair in telling if sign not in _KEY_LINES[-2:] or pair[0] in ending]
        if found := [(line, after) for line, after in scope if sign.search(line)]:
            # Of chained Python exceptions, the last is the one that was not handled.
            line, after = found[-1 if sign is _EXCEPTION and "Traceback (most" in output else 0]
            if _ENVIRONMENT.search(line):
                return Error(line, "environment")
            if sign is not _EXCEPTION and _SLIP.search(line):
                return None
            detail = after if after != CUT and _WITH_DETAIL.match(f"{line}\n{after}") else ""
            natures = [nature for nature, shape in _NATURES.items() if shape.search(line)]
            error = Error(line, natures[0] if natures else "other", detail)
            if error.signature:
                return error
            vague = vague or error
    return vague
