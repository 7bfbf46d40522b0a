"""Times the first `learnings run` on a history, and a second with nothing new, in a scratch home.

Usage: python benchmarks/first_run.py [FOLDER], where FOLDER holds transcripts. The default is the demo's.
"""

import os
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

from learnings_assets.demo.history import write_history


def timed_run(environment: dict[str, str]) -> str:
    began = time.perf_counter()
    process = subprocess.Popen(
        [Path(sys.executable).with_name("learnings"), "run"], env=environment, stdout=subprocess.DEVNULL
    )
    _, process.returncode, usage = os.wait4(process.pid, 0)
    if process.returncode:
        sys.exit("learnings run failed")
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    return f"{time.perf_counter() - began:5.1f} s {megabytes:4.0f} MB"


def partitions(home: Path) -> str:
    query = "SELECT DISTINCT asset_key, partition FROM event_logs WHERE dagster_event_type = ?"
    with closing(sqlite3.connect(home / "dagster/history/event_log.db")) as events:
        days = [
            day
            for asset, day in events.execute(query, ["ASSET_MATERIALIZATION"])
            if asset == '["daily_rollups"]'
        ]
    empty = [day for day in days if not (home / f"archive/rollups/daily/{day}.md").exists()]
    return f"{len(days)}, of which {len(empty)} empty"


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        sources = [Path(name).absolute() for name in sys.argv[1:]] or write_history(
            folder / "history", datetime.now(UTC)
        )
        environment = {
            "PATH": os.environ["PATH"],
            "HOME": scratch,
            "LEARNINGS_HOME": str(folder / "home"),
            "LEARNINGS_TIMEZONE": "UTC",
            "LEARNINGS_TRANSCRIPT_FOLDERS": os.pathsep.join(map(str, sources)),
        }
        size = sum(file.stat().st_size for source in sources for file in source.rglob("*.jsonl"))
        print(f"transcripts       {size / 1e6:5.1f} MB")
        print(f"first run         {timed_run(environment)}")
        print(f"second run        {timed_run(environment)}")
        print(f"days materialized {partitions(folder / 'home')}")


if __name__ == "__main__":
    main()
