"""Times each hook as a whole process, side by side with `python -c pass`. The target is 3 times that."""

import fcntl
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime
from pathlib import Path

from learnings_assets.demo.script import ClaudeScript, marked_summary

ROUNDS = 21


def seconds(command: list[str], payload: str, environment: dict[str, str]) -> float:
    began = time.perf_counter()
    subprocess.run(command, input=payload.encode(), env=environment, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - began


def await_worker(home: Path) -> None:
    """So that each hook that hands over also starts one, which is its slowest way."""
    if (home / "worker.lock").exists():
        with (home / "worker.lock").open() as lock:
            fcntl.flock(lock, fcntl.LOCK_SH)
        time.sleep(0.2)


def main() -> None:
    hook, bare = [str(Path(sys.executable).with_name("learnings-hook"))], [sys.executable, "-c", "pass"]
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch) / "home"
        environment = {"PATH": os.environ["PATH"], "HOME": scratch, "LEARNINGS_HOME": str(home)}
        script = ClaudeScript(Path(scratch) / ".claude", "s1", "/code/app", datetime.now(UTC))
        for number in range(100):
            script.prompt(f"Step {number}").shell("make", "a line of output\n" * 1000).reply("Done.")
        session = {"session_id": "s1", "transcript_path": str(script.save()), "cwd": script.cwd}
        for event in ("PreCompact", "Stop", "PostCompact", "SessionEnd"):
            ours, theirs = [], []
            for _ in range(ROUNDS):
                theirs.append(seconds(bare, "", environment))
                ours.append(seconds(hook, json.dumps({"hook_event_name": event, **session}), environment))
                if event == "PostCompact":
                    script.compact(marked_summary("Built it.")).save()
                await_worker(home)
            taken, baseline = statistics.median(ours), statistics.median(theirs)
            print(f"{event:<20}{1000 * taken:5.1f} ms {taken / baseline:5.2f} times python -c pass")


if __name__ == "__main__":
    main()
