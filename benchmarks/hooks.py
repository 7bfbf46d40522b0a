"""Times each hook as a whole process, side by side with `python -c pass`.

The targets are 3 times that for capturing, and 4 times for those that inject, with over 5,000 entries.
"""

import fcntl
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path

from memory import year_of_memory

from learnings_assets.demo.script import ClaudeScript, marked_summary

ROUNDS = 11
INJECTING = {
    "SessionStart": {"source": "startup"},
    "UserPromptSubmit": {
        "prompt": "Signing in with a magic link drops the session cookie, and billing is late"
    },
    "PreToolUse": {"tool_name": "Edit", "tool_input": {"file_path": "/code/huge/src/area3.py"}},
    "PostToolUseFailure": {
        "error": "a line of output\n" * 200
        + "Forms returned 403 CSRF verification failed after logging in from a second tab"
    },
}


def seconds(command: list[str], payload: str, environment: dict[str, str]) -> tuple[float, bytes]:
    began = time.perf_counter()
    printed = subprocess.check_output(command, input=payload.encode(), env=environment)
    return time.perf_counter() - began, printed


def await_worker(home: Path) -> None:
    """So that each hook that hands over also starts one, which is its slowest way."""
    if (home / "worker.lock").exists():
        with (home / "worker.lock").open() as lock:
            fcntl.flock(lock, fcntl.LOCK_SH)
        time.sleep(0.2)


def report(event: str, payloads: list[dict], environment: dict[str, str], then: Callable[[], None]) -> None:
    hook, bare = [str(Path(sys.executable).with_name("learnings-hook"))], [sys.executable, "-c", "pass"]
    ours, theirs = [], []
    for payload in payloads:
        theirs.append(seconds(bare, "", environment)[0])
        taken, printed = seconds(hook, json.dumps({"hook_event_name": event, **payload}), environment)
        assert printed or event not in INJECTING, f"{event} injected nothing"
        ours.append(taken)
        then()
    taken, baseline = statistics.median(ours), statistics.median(theirs)
    print(f"{event:<20}{1000 * taken:5.1f} ms {taken / baseline:5.2f} times python -c pass")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch) / "home"
        environment = {"PATH": os.environ["PATH"], "HOME": scratch, "LEARNINGS_HOME": str(home)}
        script = ClaudeScript(Path(scratch) / ".claude", "s1", "/code/app", datetime.now(UTC))
        for number in range(100):
            script.prompt(f"Step {number}").shell("make", "a line of output\n" * 1000).reply("Done.")
        session = {"session_id": "s1", "transcript_path": str(script.save()), "cwd": script.cwd}
        year_of_memory(home)
        for event, fields in INJECTING.items():
            payloads = [{"session_id": f"{event}{n}", "cwd": "/code/huge", **fields} for n in range(ROUNDS)]
            report(event, payloads, environment, lambda: None)
        for event in ("PreCompact", "Stop", "SessionEnd"):
            report(event, [session] * ROUNDS, environment, lambda: await_worker(home))

        def compact() -> None:
            script.compact(marked_summary("Built it.")).save()
            await_worker(home)

        report("PostCompact", [session] * ROUNDS, environment, compact)


if __name__ == "__main__":
    main()
