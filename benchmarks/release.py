"""Times a year's first run and a night beside another release, on the same seeded history.

Usage: python benchmarks/release.py PROGRAM, where PROGRAM is the other release's `learnings`.
"""

import sys
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

from history import Writer
from speed import SESSIONS_A_DAY, SHORT, Trial, medians, say

MOST_RATIO, MOST_MEGABYTES, NIGHTS = 1.3, 600, 5


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        history = Path(scratch) / "transcripts"
        writer, ours, theirs = Writer(history), *(Trial(Path(scratch) / name, history) for name in "ab")
        theirs.program = Path(sys.argv[1]).absolute()

        def both(last_day: datetime, day_count: int) -> tuple[float, float]:
            writer.days(last_day, day_count, SESSIONS_A_DAY, SHORT)
            return ours.learnings("run"), theirs.learnings("run")

        say("first run on a year / theirs", *both(datetime.now(UTC) - timedelta(days=1), 365), MOST_RATIO)
        say("  its peak memory / limit", ours.peak_megabytes, MOST_MEGABYTES, 1, "MB")
        nights = [(both(datetime.now(UTC), 1), ours.peak_megabytes) for _ in range(NIGHTS)]
        say("a night on a year / theirs", *medians([times for times, _ in nights]), MOST_RATIO)
        say("  its peak memory / limit", max(peak for _, peak in nights), MOST_MEGABYTES, 1, "MB")


if __name__ == "__main__":
    main()
