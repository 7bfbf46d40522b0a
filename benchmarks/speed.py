"""Times whole `learnings` processes on seeded histories, each against a yardstick measured beside it.

Usage: python benchmarks/speed.py [FOLDER]. The cold catch-up reads the transcripts in FOLDER, if given.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

import psutil
from history import Writer

SESSIONS_A_DAY, SHORT, LONG = 20, 8, 80  # the last two are a session's mean number of tool calls
IMPORT_DAGSTER = [sys.executable, "-c", "import dagster"]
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
        self.program = Path(sys.executable).with_name("learnings")
        self.peak_megabytes = 0.0  # of a command and all its processes together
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
            self.peak_megabytes = 0.0
            threading.Thread(target=self._watch_memory, args=[psutil.Process(process.pid)]).start()
            process.wait()
            if process.returncode:
                output.seek(0)
                sys.exit(f"{command} failed:\n{output.read()}")
        return time.perf_counter() - began

    def _watch_memory(self, process: psutil.Process) -> None:
        """Pages that processes share are counted for each, so this errs on the high side."""
        while process.is_running():
            with suppress(psutil.Error):
                held = sum(one.memory_info().rss for one in (process, *process.children(recursive=True)))
                self.peak_megabytes = max(self.peak_megabytes, held / 1e6)
            time.sleep(0.1)

    def learnings(self, *arguments: str) -> float:
        return self.seconds([self.program, *arguments])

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
    trials = [Trial(scratch / f"cold{number}", folder) for number in range(5)]
    pairs, peaks = [], []
    for trial in trials:
        yardstick, catch_up = (
            trial.seconds([sys.executable, "-c", BASELINE, folder]),
            trial.learnings("catch-up"),
        )
        peaks.append(trial.peak_megabytes)
        pairs.append((catch_up + trial.learnings("search", "why did the tests fail"), yardstick))
    say(f"catch-up and search, {size / 1e6:.0f} MB / json.loads", *medians(pairs), 5)
    say("  its peak memory / limit", max(peaks), 300, 1, "MB")


def a_year(scratch: Path) -> None:
    tenth, year = Trial(scratch / "tenth"), Trial(scratch / "year")
    say("first run on a year / limit", whole := year.first_run(365), 240, 1)
    say("  its peak memory / limit", year.peak_megabytes, 1000, 1, "MB")
    say("first run on 365 days / on 36", whole, tenth.first_run(36), 12)
    yesterday = f"{datetime.now(UTC) - timedelta(days=1):%Y-%m-%d}"
    item = subprocess.check_output(
        [year.program, "sql", "SELECT min(item_id) FROM items"],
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
    print(f"{'a night on a year':44}{statistics.median(year.night() for _ in range(3)):7.2f} s")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        cold_catch_up(Path(scratch), Path(sys.argv[1]).absolute() if sys.argv[1:] else None)
        a_year(Path(scratch))


if __name__ == "__main__":
    main()
