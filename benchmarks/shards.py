"""Times a backfill with Claude on one machine and in shards, against a scripted API that takes its time.

Usage: python benchmarks/shards.py. It needs the `scale` extra, Postgres, Redis and half an hour.
"""

import random
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

from history import Writer
from speed import SESSIONS_A_DAY, SHORT, Trial

from tests.defs.scale_servers import postgres_and_redis, started
from tests.model import Asked, Model

DAYS = 4
# A second to the first token, and then a usual answer at 60 tokens a second, or 150 for the small model.
MEAN_SECONDS = {"summarize": 20, "triage": 12, "patterns": 12, "match": 5, "narrate": 4, "classify": 2}
SETUPS = ((0, 4), (2, 4), (4, 4), (0, 16))  # workers, and `parallel_calls`


def backfill(folder: Path, history: Path, worker_count: int, parallel_calls: int) -> tuple[float, float, int]:
    """Return the seconds of a whole backfill, those from its first summary to its last, and their number."""
    chance, moments = random.Random(1), []

    def wait(asked: Asked) -> None:
        began = time.perf_counter()
        time.sleep(MEAN_SECONDS[asked.judgement] * chance.uniform(0.5, 1.5))
        moments.extend([began, time.perf_counter()] if asked.judgement == "summarize" else [])

    folder.mkdir()
    trial, today = Trial(folder, history), datetime.now(UTC)
    with ExitStack() as stack:
        model = stack.enter_context(closing(Model()))
        model.answers = dict.fromkeys(MEAN_SECONDS, wait)
        trial.environment |= {
            "LEARNINGS_ANALYST": "claude-api",
            "LEARNINGS_DAILY_BUDGET_USD": "1000",
            "LEARNINGS_PARALLEL_CALLS": str(parallel_calls),
            "ANTHROPIC_API_KEY": "made-up-key",
            "ANTHROPIC_BASE_URL": model.url,
        }
        trial.environment |= stack.enter_context(postgres_and_redis(folder)) or sys.exit(__doc__)
        for number in range(worker_count):
            worker = folder / f"{number}.log", trial.program, "scale-worker"
            stack.enter_context(started(*worker, ready=" ready.", env=trial.environment))
        span = "--from", f"{today - timedelta(days=DAYS):%F}", "--to", f"{today:%F}"
        whole = trial.learnings("backfill", *span, *(["--shards", str(worker_count)] * bool(worker_count)))
    return whole, max(moments) - min(moments), len(moments) // 2


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        history = Path(scratch, "history")
        Writer(history).days(datetime.now(UTC) - timedelta(days=1), DAYS, SESSIONS_A_DAY, SHORT)
        for workers, calls in SETUPS:
            whole, summarizing, count = backfill(Path(scratch, f"{workers}-{calls}"), history, workers, calls)
            setup = f"{workers} workers, parallel_calls {calls}:"
            print(f"{setup:32}{whole:5.0f} s, of which {summarizing:.0f} s for {count} summaries", flush=True)


if __name__ == "__main__":
    main()
