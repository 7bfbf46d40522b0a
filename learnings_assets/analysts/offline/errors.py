"""Finds the line of a command's output that names its error, and what kind of error that is."""

import re
from typing import Literal

from msgspec import Struct

from learnings_assets.analysts.offline.prose import CUT
from learnings_assets.domain.text import one_line

# environment: the machine, a service or a dependency. compile: code that does not build.
Nature = Literal["environment", "compile", "other"]

_ENVIRONMENT = re.compile(
    r"command not found|: not found$|is not recognized as|No module named|Cannot find (?:module|package) '[^.]"
    r"|\bE(?:CONN\w+|ADDRINUSE|ACCES|PERM|NOSPC|NOTFOUND|TIMEDOUT|RESOLVE|MFILE)\b"
    r"|(?i:connection (?:refused|reset|timed out)|(?:could not|cannot|unable to|failed to) (?:connect|resolve host)"
    r"|permission denied(?!: ?$)|address already in use|no space left|out of memory|authentication failed"
    r"|certificate (?:verify|has expired)|not trusted|database is locked|operation not permitted)"
)
_COMPILE = re.compile(
    r"\berror(?:\[E\d+\]| TS\d+| CS\d+):|^\S+\.\w{1,5}:\d+:\d+: |^\S+\.\w{1,5}:\d+: error: "
    r"|\b(?:Syntax|Indentation|Name|Reference)Error\b"
)
# Most telling first. A runner's verdict ("task failed") comes after the cause and says less.
_KEY_LINES = (
    re.compile(
        r"^(?:E +|Uncaught |Caused by: )?(?:[\w.:]*[a-z](?:Error|Exception)\b(?: \[\w+\])?: \S|panic: )"
    ),
    _COMPILE,
    _ENVIRONMENT,
    re.compile(
        r"^! \[(?:remote )?rejected\]|^(?:E +assert|FAILED \S+::|--- FAIL: |● .+ › |FAIL .+ > )|panicked at"
    ),
    re.compile(r"(?i)^(?:\S+ )?(?:fatal|error|err!)(?:\[\w+\])?:? +\S|^[×✗✘❌]"),
    re.compile(r"(?i)\b(?:failed to|unable to|cannot|could not|not found|timed out|segmentation fault)\b"),
)
_VERDICT = re.compile(
    r"(?i)^(?:warn|hint|note|ok\b|pass|✓|at |raise |>|\d+ +\||[\d/:. TZ-]{16,})|\b(?:INFO|WARN|WARNING|DEBUG)\b"
    r"|task failed|exit (?:code|status)|command failed|could not compile|aborting due to|test failed, to rerun"
    r"|complete log of this run|ELIFECYCLE|\] Error \d+$|^npm \S+ (?:code|errno|path|syscall|command) "
)
_REFUSED = re.compile(
    r"doesn't want to (?:proceed|take)|<tool_use_error>|requires? approval|was blocked\. For security"
    r"|Permission (?:to use|for this)|Request interrupted|requested permissions|rejected by (?:the )?user"
    r"|ToolUse:|aborted by user"
)
_SLIP = re.compile(
    r"(?i)no such file or directory|directory not found|ENOENT|no matches found|did not match any|^usage:"
    r"|(?:unknown|unrecognized|illegal|invalid|unexpected) (?:flag|option|argument|command|shorthand)"
    r"|flag provided but not|no task \S+ found|missing script|no rule to make|could not apply|not a git repo"
    r"|(?:unused|not used|never used)\b|^\(eval\):\d+: (?!command not)|^jq: |no tests? (?:ran|found|files)"
    r"|can't open file|nothing to commit|no upstream branch|paths are ignored"
)
_SHELL_PREFIX = re.compile(r"^(?:\(eval\)|\S*\b(?:ba|z|da)?sh):(?: line)? ?(?:\d+:)? ")
_LABEL = re.compile(r"^(?:E +|\[[\w:-]+\] +|npm (?:ERR!|error) |[×✗✘❌!] +|--- )+")
_VARYING = (
    (re.compile(r"command not found: (\S+)"), r"\1: command not found"),
    (re.compile(r"^(\S+): not found$"), r"\1: command not found"),
    (re.compile(r"^\S+\.\w{1,5}(?::\d+(?::\d+)?:?|\(\d+,\d+\):)(?: -)? "), ""),
    (re.compile(r"\[rejected\] \S+ -> \S+"), "[rejected]"),
    (re.compile(r"(?<![\w:/@.-])(?:[A-Za-z]:|~)?(?:[/\\][\w.@+~-]+)+[/\\]"), ""),
    (re.compile(r"(?<=[a-z])(?::\d+:\d+|(?<=\.[a-z]{2}):\d+)\b(?<!\.io:443)|,? (?:line|column|pid) \d+"), ""),
    (re.compile(r"\b(?:0x[0-9a-f]+|[0-9a-f]{8}(?:-[0-9a-f]{4,12}){4}|(?=[a-f]*\d)[0-9a-f]{7,64})\b"), "#"),
    (re.compile(r"\(?\b\d+(?:\.\d+)? ?(?:ms|s|seconds)\b\)?|\d{4}-\d\d-\d\d[T ][\d:.]+Z?"), ""),
)
_GENERIC = re.compile(
    r"(?:\W|\d|assert(?:ion)?|error|exception|fail(?:ed|ure)?|fatal|tests?|build|true|false|none|expected"
    r"|received|to|be|equal|got|not|found|unknown|timed out|command|after|an|occurred)*+"
)


class Error(Struct, frozen=True):
    line: str  # as it was printed
    nature: Nature

    @property
    def message(self) -> str:
        return _LABEL.sub("", _SHELL_PREFIX.sub("", self.line))

    @property
    def signature(self) -> str:
        """Equal wherever the same error occurs. Empty if many different errors would share it."""
        text = self.message
        for varying, replacement in _VARYING:
            text = varying.sub(replacement, text)
        text = one_line(text, 200).casefold().rstrip(".")
        return "" if _GENERIC.fullmatch(text) else text


def was_refused(output: str) -> bool:
    """The command never ran, so it neither failed nor passed."""
    return bool(_REFUSED.search(output[:400]))


def error_in(output: str) -> Error | None:
    """None if no line names an error, or if it is a slip such as a wrong path or flag."""
    whole = re.sub(rf"(?m)^.*\n{re.escape(CUT)}\n.*", "", output)
    lines = [
        line for line in (one_line(line)[:500] for line in whole.splitlines()) if not _VERDICT.search(line)
    ]
    for sign in _KEY_LINES:
        if found := [line for line in lines if sign.search(line)]:
            # Of chained Python exceptions, the last is the one that was not handled.
            line = found[-1] if sign is _KEY_LINES[0] and "Traceback (most" in output else found[0]
            if _ENVIRONMENT.search(line):
                return Error(line, "environment")
            return (
                None if _SLIP.search(line) else Error(line, "compile" if _COMPILE.search(line) else "other")
            )
    return None
