"""Times whole `learnings` processes on seeded histories, each against a yardstick measured beside it.

Usage: python benchmarks/speed.py [FOLDER]. The cold catch-up reads the transcripts in FOLDER, if given.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path

from history import Writer

SESSIONS_A_DAY, SHORT, LONG = 20, 8, 80  # the last two are a session's mean number of tool calls
PASS, IMPORT_DAGSTER = [sys.executable, "-c", "pass"], [sys.executable, "-c", "import dagster"]
BASELINE = """
import json, pathlib, sys
for path in pathlib.Path(sys.argv[1]).rglob("*.jsonl"):
    for line in path.open("rb"):
        try:
            json.loads(line)
        except ValueError:
            pass
"""


class Trial:
    """A scratch home, and the transcripts that it reads."""

    def __init__(self, folder: Path, transcripts: Path | None = None) -> None:
        self.transcripts = transcripts or folder / "transcripts"
        self.writer = Writer(folder / "transcripts")
        self.peak_megabytes = 0.0
        self.environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(folder),
            "HF_HUB_OFFLINE": "1",
            "LEARNINGS_TIMEZONE": "UTC",
            "LEARNINGS_TRANSCRIPT_FOLDERS": str(self.transcripts),
        }

    def seconds(self, command: Sequence[str | Path]) -> float:
        began = time.perf_counter()
        with tempfile.TemporaryFile("w+") as output:
            process = subprocess.Popen(command, env=self.environment, stdout=output, stderr=output)
            _, process.returncode, usage = os.wait4(process.pid, 0)
            if process.returncode:
                output.seek(0)
                sys.exit(f"{command} failed:\n{output.read()}")
        self.peak_megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
        return time.perf_counter() - began

    def learnings(self, *arguments: str) -> float:
        return self.seconds([Path(sys.executable).with_name("learnings"), *arguments])

    def against(self, yardstick: Sequence[str], *arguments: str) -> tuple[float, float]:
        return medians([(self.learnings(*arguments), self.seconds(yardstick)) for _ in range(5)])

    def first_run(self, day_count: int) -> float:
        self.writer.days(datetime.now(UTC) - timedelta(days=1), day_count, SESSIONS_A_DAY, SHORT)
        return self.learnings("run")

    def night(self) -> float:
        self.writer.days(datetime.now(UTC), 1, SESSIONS_A_DAY, SHORT)
        return self.learnings("run")


def medians(pairs: list[tuple[float, float]]) -> tuple[float, float]:
    ours, theirs = zip(*pairs, strict=True)
    return statistics.median(ours), statistics.median(theirs)


def say(work: str, measured: float, yardstick: float, target: float, unit: str = "s") -> None:
    ratio = measured / yardstick
    verdict = "met" if ratio <= target else "MISSED"
    print(f"{work:44}{measured:7.2f} /{yardstick:8.3f} {unit:2} ={ratio:6.2f}  at most {target:<4} {verdict}")


def cold_catch_up(scratch: Path, given: Path | None) -> None:
    folder = given or scratch / "long"
    if not given:
        Writer(folder).days(datetime.now(UTC), 12, SESSIONS_A_DAY, LONG)
    size = sum(file.stat().st_size for file in folder.rglob("*.jsonl"))
    trials = [Trial(scratch / f"cold{number}", folder) for number in range(3)]
    pairs = [
        (t.seconds([sys.executable, "-c", BASELINE, folder]), t.learnings("catch-up"))[::-1] for t in trials
    ]
    say(f"cold catch-up of {size / 1e6:.0f} MB / json.loads", *medians(pairs), 3)
    say("  its peak memory / limit", max(trial.peak_megabytes for trial in trials), 300, 1, "MB")


def a_year(scratch: Path) -> None:
    week, tenth, year = (Trial(scratch / name) for name in ("week", "tenth", "year"))
    week.first_run(7)
    say("first run on a year / limit", whole := year.first_run(365), 240, 1)
    say("  its peak memory / limit", year.peak_megabytes, 1000, 1, "MB")
    say("first run on 365 days / on 36", whole, tenth.first_run(36), 12)
    say("idle run / import dagster", *year.against(IMPORT_DAGSTER, "run"), 4)
    say("idle catch-up / python -c pass", *year.against(PASS, "catch-up"), 25)
    yesterday = f"{datetime.now(UTC) - timedelta(days=1):%Y-%m-%d}"
    item = subprocess.check_output(
        [Path(sys.executable).with_name("learnings"), "sql", "SELECT min(item_id) FROM items"],
        env=year.environment,
        text=True,
    ).split()[-1]
    for arguments in (
        ["status"],
        ["show", yesterday],
        ["trace", item],
        ["--help"],
        ["search", "invoice cache"],
    ):
        say(f"{arguments[0]} / import dagster", *year.against(IMPORT_DAGSTER, *arguments), 1)
    print(f"{'report on a year':44}{statistics.median(year.learnings('report') for _ in range(3)):7.2f} s")
    say("a night on a year / on a week", *medians([(year.night(), week.night()) for _ in range(3)]), 1.5)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        cold_catch_up(Path(scratch), Path(sys.argv[1]).absolute() if sys.argv[1:] else None)
        a_year(Path(scratch))


if __name__ == "__main__":
    main()
