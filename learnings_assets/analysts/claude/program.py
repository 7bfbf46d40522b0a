"""The `claude-cli` transport: the user's own program and login, with no tools, hooks or transcript."""

import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from learnings_assets.analysts.claude.faults import NO_REPLY, account_fault, may_pass, rejection
from learnings_assets.analysts.claude.prices import Prices, cost_usd
from learnings_assets.analysts.claude.transport import CUT_OFF, TIMED_OUT, Request, Response, Usage
from learnings_assets.domain.errors import HaltedError
from learnings_assets.domain.text.strings import one_line
from learnings_assets.recall.options import OUR_OWN_CALL

# Either would silently override the login and bill a subscriber. The program's settings can hold them too.
_KEYS = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")
# A worker inherits these from the session whose hook started it, and the child is no part of that.
_SESSION = re.compile(
    r"CLAUDECODE|CLAUDE_(?:EFFORT|PID|PLUGIN_|PROJECT_DIR|CODE_(?:CHILD_|ENTRYPOINT|MESSAGING_|SESSION_|SSE_))"
)
# The user's settings are loaded, since they may say how to reach the model. These beat those that would
# change what is asked, or what it costs.
_SETTINGS = {
    "apiKeyHelper": "",
    "language": "",
    "outputStyle": "default",
    "fastMode": False,
    "fallbackModel": [],
}
_VARIABLES = {
    OUR_OWN_CALL: "1",
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",  # or `@path` in a transcript would send that file
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "CLAUDE_CODE_EFFORT_LEVEL": "auto",  # the model's own default, as with the API
    "CLAUDE_CODE_EXTRA_BODY": "",  # it can replace any field of the request
    "CLAUDE_CODE_MAX_RETRIES": "0",
    "CLAUDE_CODE_NO_MODEL_FALLBACK": "1",
    "CLAUDE_CODE_RETRY_WATCHDOG": "",
    "MAX_THINKING_TOKENS": "",
}
_ISOLATED = ("-p", "--safe-mode", "--strict-mcp-config", "--tools", "", "--no-session-persistence")
_ADDED_TOKENS = 2000  # the program's own instructions


class _Used(Struct, rename="camel"):
    input_tokens: int = 0
    cache_creation_input_tokens: int = 0
    cache_read_input_tokens: int = 0
    output_tokens: int = 0


class _Printed(Struct):
    is_error: bool
    result: str = ""
    structured_output: Any = None
    stop_reason: str | None = None
    terminal_reason: str | None = None
    api_error: str | None = None
    api_error_status: int | None = None
    total_cost_usd: float | None = None
    used: dict[str, _Used] = msgspec.field(default={}, name="modelUsage")


class Program:
    """Sends each request by running the `claude` program."""

    def __init__(self, program: str, timeout_seconds: int, prices: Prices) -> None:
        self.program, self.timeout_seconds, self.prices = program, timeout_seconds, prices

    @cached_property
    def _path(self) -> Path:
        if not (found := shutil.which(Path(self.program).expanduser())):
            raise HaltedError(
                f"The program {self.program!r} was not found. Install Claude Code, or set claude_program."
            )
        return Path(found).absolute()

    def most_usage(self, request: Request) -> Usage:
        """Return the worst-case usage, which is that of two requests.

        The program retries by itself until it has passed its limit, which is the cost of one.
        """
        _ = self._path  # with no program, stop before anything is recorded
        once = _usage_of_one_request(request)
        return Usage(2 * (once.input_tokens + once.output_tokens), output_tokens=2 * once.output_tokens)

    def send(self, request: Request) -> Response:
        limit = max(cost_usd(request.model, _usage_of_one_request(request), self.prices), 0.001)
        variables = _VARIABLES | {
            "API_TIMEOUT_MS": str(1000 * self.timeout_seconds),  # it outlives us if we are killed
            "CLAUDE_CODE_MAX_OUTPUT_TOKENS": str(request.max_tokens),
        }
        options = {
            "--model": request.model,
            "--system-prompt": request.prompt.system,
            "--json-schema": json.dumps(request.prompt.schema),
            "--output-format": "json",
            # `env` in the user's settings beats the environment, and only this beats that.
            "--settings": json.dumps(_SETTINGS | {"env": variables | dict.fromkeys(_KEYS, "")}),
            "--max-turns": "2",
            "--max-budget-usd": f"{limit:.6f}",
        }
        environment = {
            name: value
            for name, value in os.environ.items()
            if name not in _KEYS and not _SESSION.match(name)
        } | variables
        command = [str(self._path), *_ISOLATED, *(word.encode() for pair in options.items() for word in pair)]
        try:
            printed, complaint, status = self._run(command, request.text, environment)
        except subprocess.TimeoutExpired:
            return replace(TIMED_OUT, error=f"claude took over {self.timeout_seconds} seconds")
        except OSError as error:
            printed, complaint, status = b"", str(error).encode(), 1
        try:
            return read_result(printed)
        except ValueError:
            if status < 0:
                return Response(usage=None, fault="busy", error=f"claude was ended by signal {-status}")
            if printed.strip():
                return Response(
                    usage=None, fault="unusable", error="claude printed something other than a result"
                )
            said = one_line(complaint.decode(errors="replace"), 200) or "it printed nothing"
            return Response(
                fault="halt", error=f"{self._path} failed ({said}). Update Claude Code and run again."
            )

    def _run(self, command: list[Any], text: str, environment: dict[str, str]) -> tuple[bytes, bytes, int]:
        pipe = subprocess.PIPE
        with (
            tempfile.TemporaryDirectory(prefix="learnings-") as empty,  # with no .env or project settings
            subprocess.Popen(
                command,
                stdin=pipe,
                stdout=pipe,
                stderr=pipe,
                cwd=empty,
                env=environment,
                start_new_session=True,
            ) as child,
        ):
            try:
                return *child.communicate(text.encode(), self.timeout_seconds), child.returncode
            finally:
                with suppress(ProcessLookupError, PermissionError):  # macOS gives the latter for zombies
                    os.killpg(child.pid, signal.SIGKILL)


def _usage_of_one_request(request: Request) -> Usage:
    """Return the worst-case usage of one request.

    Input counts twice, since the program caches for an hour, which doubles its price.
    """
    return Usage(2 * (request.byte_count + _ADDED_TOKENS), output_tokens=request.max_tokens)


def read_result(printed: bytes) -> Response:
    """Turn the program's JSON output into a response. Raise `ValueError` if it is not a result."""
    found = msgspec.json.decode(printed)
    # With `verbose` among its settings, the program prints every message, and the result last.
    result = msgspec.convert(found[-1] if found and isinstance(found, list) else found, _Printed)
    usage = Usage(*map(sum, zip(*map(msgspec.structs.astuple, result.used.values()), strict=True)))
    response = Response(usage=usage, cost_usd=result.total_cost_usd)
    if not result.is_error and result.structured_output is not None:
        return replace(response, text=json.dumps(result.structured_output))
    said, status = one_line(result.result, 200).rstrip("."), result.api_error_status
    if not result.is_error:
        return replace(response, fault="unusable", error="the reply is not the JSON that was asked for")
    if result.api_error == "usage_limit_reached":
        return replace(
            response,
            fault="halt",
            error=f"Claude's usage limit is reached ({said}). Run again once it is lifted.",
        )
    if result.api_error == "no_credential" or status in (401, 403):
        return replace(
            response, fault="halt", error=f"claude is not logged in ({said}). Run `claude`, then /login."
        )
    if status == 404:
        return replace(
            response, fault="halt", error=f"claude cannot use the model ({said}). Check the settings."
        )
    if result.stop_reason == "refusal":
        return replace(response, fault="refused", error="the model refused")
    if result.api_error == "max_output_tokens" or result.stop_reason == "max_tokens":
        return replace(response, fault="unusable", error=CUT_OFF)
    if result.terminal_reason != "api_error" or result.api_error == "unexpected_response":
        return replace(response, fault="unusable", error=f"{NO_REPLY} ({said or result.terminal_reason})")
    if halt := account_fault(status, said):
        return replace(response, fault="halt", error=halt.error)
    if status is None and "timed out" in said:
        return replace(TIMED_OUT, error=f"claude gave up waiting ({said})")
    if status is None or may_pass(status):
        return replace(response, fault="busy", error=f"claude could not reach the model ({said})")
    return replace(rejection(status, said), usage=usage, cost_usd=result.total_cost_usd)
