"""Times a night's look at a checkout of 100,000 commits beside one of 1,000, with the same recent work.

Usage: python benchmarks/repository.py
"""

import os
import subprocess
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

from speed import medians, say

from learnings_assets.demo.script import ClaudeScript, marked_summary
from learnings_assets.home.home import open_home
from learnings_assets.pipeline.changes.follow import follow_changes
from learnings_assets.pipeline.night import run_night

COMMITS_A_DAY, SESSION_DAYS, COMMITS_A_RELEASE, MOST_RATIO = 12, 30, 100, 2


def write_repository(root: Path, count: int, now: datetime) -> None:
    """Write squashed pull requests at a steady pace up to `now`, numbered back from it, and tag some."""
    stream = []
    for age in reversed(range(count)):
        at = int((now - timedelta(days=age / COMMITS_A_DAY)).timestamp())
        message = f"Change part {age} (#{age + 1})"
        stream += ["commit refs/heads/main", f"committer A <a@example.org> {at} +0000"]
        stream += [f"data {len(message)}", message, f"M 644 inline src/{age % 20}/{age % 500}.py"]
        stream += [f"data {len(message)}", message]
        stream += [f"reset refs/tags/v1.{age}", "from refs/heads/main"] * (age % COMMITS_A_RELEASE == 0)
    subprocess.run(["git", "init", "-q", "--initial-branch=main", root], check=True)
    subprocess.run(
        ["git", "-C", root, "fast-import", "--quiet"], input="\n".join(stream), text=True, check=True
    )
    subprocess.run(["git", "-C", root, "pack-refs", "--all"], check=True)


def prepare(folder: Path, count: int) -> Path:
    """Return a home that has had its first night, on a session and a loose end for each recent day."""
    now, root = datetime.now(UTC), folder / "app"
    write_repository(root, count, now)
    for day in range(1, SESSION_DAYS):
        age = day * COMMITS_A_DAY
        script = ClaudeScript(folder, f"s{day}", str(root), now - timedelta(days=day, hours=1), f"work-{day}")
        script.prompt("Go").edit(f"src/{age % 20}/{age % 500}.py").commit(f"Change part {age}")
        script.reply(marked_summary("Changed it.", incomplete=[f"Document setting {day}"])).save()
    os.environ["LEARNINGS_TRANSCRIPT_FOLDERS"] = str(folder / "projects")
    run_night(home := open_home(folder / "home"))
    with home.published() as tables:
        assert len(tables.ask("FROM changes WHERE state = 'merged'")) == SESSION_DAYS - 1
    return folder / "home"


def look(folder: Path) -> float:
    home = open_home(folder)
    with home.writing(), home.database.tables():
        began = time.perf_counter()
        follow_changes(home)
        return time.perf_counter() - began


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        path = os.environ["PATH"]
        os.environ.clear()
        os.environ.update(PATH=path, HOME=scratch, HF_HUB_OFFLINE="1", LEARNINGS_TIMEZONE="UTC")
        large, small = (prepare(Path(scratch) / str(count), count) for count in (100_000, 1_000))
        say(
            "a look at 100,000 commits / at 1,000",
            *medians([(look(large), look(small)) for _ in range(7)]),
            MOST_RATIO,
        )


if __name__ == "__main__":
    main()
