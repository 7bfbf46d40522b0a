"""Reads the arguments and the output of Codex's tools: commands, patches and the scripts of code mode."""

import json
import re
import shlex
from contextlib import suppress
from typing import Any, NamedTuple

from learnings_assets.domain.changes.marks import marks_of
from learnings_assets.transcripts.condense import text_of

_EXIT_CODE = re.compile(r"^(?:Process exited with code|Exit code:?) (-?\d+)$", re.MULTILINE)
_RUNNING = re.compile(r"^Process running with session ID (\d+)$", re.MULTILINE)
_PATCHED = re.compile(r"^\*\*\* (?:Add|Update|Delete) File: (.+)$", re.MULTILINE)
_STRING = r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|`(?:[^`\\]|\\.)*+`"""
_ARGUMENT = re.compile(rf"""(?s)(?:\b(cmd|workdir|title)["']?\s*+[:=]\s*+)?({_STRING})""")
_QUOTED_NAME = re.compile(r'"(cmd|workdir|title)"(?=:)')
_ESCAPE = re.compile(r"(?s)\\(u[0-9a-fA-F]{4}|.)")
_POLL = re.compile(r"write_stdin\(\{\s*+\W?session_id\W{1,3}(\d+)")
_OPENS = re.compile(r"tools\.(\w*create_pull_request)\(")
# Tools whose use by a script gets a record of its own, or only waits for one that does.
RECORDED_TOOL = re.compile(r"\btools\W{1,2}(?:exec_command|shell_command|write_stdin|apply_patch|mcp__)")
PATCH_FAILED = "apply_patch verification failed"
_PAUSED = re.compile(r"Script running with cell ID (\w+)")
_PROCESS = re.compile(r"(?i)session[_ ]?id\W{1,3}(\d+)\W*$")


class Script(NamedTuple):
    command: str  # all of them, a line each
    folder: str
    patch: str
    polled: str  # the id of the process that it waits for
    opening_tool: str  # the one with which it opens a pull request
    title: str


class Printed(NamedTuple):
    text: str
    exit_code: int | None  # None if it is not said
    awaited: str  # the id of a cell or a process that is still running


def object_of(value: Any) -> dict[str, Any]:
    """Return the object that `value` is or holds as JSON text, or else an empty one."""
    if isinstance(value, str) and value.startswith("{"):
        try:
            value = json.loads(value)
        except ValueError:
            return {}
    return value if isinstance(value, dict) else {}


def command_text(command: Any) -> str:
    """Return a command as one text, without a `bash -lc` around it."""
    if not isinstance(command, list):
        return text_of(command)
    words = [str(word) for word in command]
    return words[2] if len(words) > 2 and words[1] in ("-lc", "-c", "-Command") else shlex.join(words)


def patch_marks(patch: str) -> tuple[int, ...]:
    lines = patch.split("\n")
    return marks_of(*([line[1:] for line in lines if line.startswith(sign)] for sign in "+-"))


def patched_paths(patch: str) -> list[str]:
    return _PATCHED.findall(patch)


def _unescaped(literal: str) -> str:
    def character(escape: re.Match[str]) -> str:
        code = escape[1]
        return chr(int(code[1:], 16)) if code[1:] else {"n": "\n", "t": "\t"}.get(code, code)

    return _ESCAPE.sub(character, literal[1:-1])


def read_script(source: str) -> Script:
    """Return what a script spells out, where there is no other record. What it computes is missed."""
    texts: dict[str, list[str]] = {"cmd": [], "workdir": [], "title": [], "": []}
    for name, literal in _ARGUMENT.findall(_QUOTED_NAME.sub(r"\1", source)):
        if name or literal.startswith("*** Begin Patch", 1):
            texts[name].append(_unescaped(literal))
    poll, opens = _POLL.search(source), _OPENS.search(source)
    return Script(
        "\n".join(texts["cmd"]),
        "".join(texts["workdir"][-1:]),
        "\n".join(texts[""]),
        poll[1] if poll else "",
        opens[1] if opens else "",
        "".join(texts["title"][:1]),
    )


def read_output(output: Any) -> Printed:
    """Return a tool's output without the header that Codex puts before it."""
    structured = object_of(output)
    text = text_of(structured.get("output") or output)
    if (exit_code := object_of(structured.get("metadata")).get("exit_code")) is not None:
        return Printed(text if structured.get("output") else "", exit_code, "")
    header, found, body = text.partition("Output:\n")
    if header.startswith("Script "):
        return _script_output(header, body)
    if running := _RUNNING.search(header):
        return Printed(text, None, running[1])
    exited = _EXIT_CODE.search(header[:500])
    return Printed(body if exited and found else text, int(exited[1]) if exited else None, "")


def script_error(output: Any) -> str:
    """Return why a script failed, or why a patch of its did, without what it printed before."""
    text = text_of(output)
    if text.startswith("Script failed"):
        return text.rpartition("Script error:")[2].strip()
    caught = re.search(rf"(?m)^(?:Error: )?{PATCH_FAILED}.*", text)
    return caught[0] if caught else ""


def _script_output(header: str, body: str) -> Printed:
    """Return what a script printed. That is often the object that a command returned, as JSON."""
    if paused := _PAUSED.match(header):
        return Printed("", None, f"cell {paused[1]}")
    lines, exit_code, awaited = [], None, ""
    for line in body.split("\n"):
        if line.startswith('{"chunk_id"'):
            with suppress(ValueError):
                chunk = json.loads(line)
                line, exit_code = text_of(chunk.get("output")), exit_code or chunk.get("exit_code")
                awaited = str(chunk.get("session_id") or "")
        lines.append(line)
    if process := _PROCESS.search(body[-40:]):
        awaited = process[1]
    return Printed("\n".join(lines), 1 if header.startswith("Script failed") else exit_code, awaited)
