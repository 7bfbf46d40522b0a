"""Summarizing by other processes, in shards: the host deals the sessions, and a worker does one shard.

The host holds the home's lock throughout. All that workers need is in one folder of the shared home, a
round, and they spend only while the host that made it is alive. A shard has one worker at a time.
"""

import fcntl
import secrets
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import date
from functools import partial
from itertools import chain
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from learnings_assets.analysts.claude.budget import Budget, Spending
from learnings_assets.analysts.claude.replies import Replies
from learnings_assets.archive import ledger
from learnings_assets.domain.errors import HaltedError
from learnings_assets.domain.ledger import AnyEntry, Call, Judgement
from learnings_assets.domain.periods import days_among
from learnings_assets.files import write_atomically
from learnings_assets.home.home import Home
from learnings_assets.pipeline.plan import periods_between, sessions_to_summarize
from learnings_assets.pipeline.sessions.classify import classifier_for
from learnings_assets.pipeline.sessions.forced_progress import ForcedProgress
from learnings_assets.pipeline.sessions.pending import SessionFile, days_to_summarize, session_files, survey
from learnings_assets.pipeline.sessions.summarize import summarize_days
from learnings_assets.pipeline.transcripts import capture
from learnings_assets.settings import Settings
from learnings_assets.transcripts.digests.store import Digest, Digests, linked_copy

ROUNDS = "shards"
MAX_ATTEMPTS = 3  # a shard that kills its worker must not go on to kill them all


class ShardOrders(Struct, frozen=True):
    settings: Settings
    days: list[date]
    is_forced: bool
    spending: list[Spending]  # the machine's, before the round
    shards: list[list[str]]  # session ids


class ShardReport(Struct, frozen=True):
    summarized: set[str]
    warnings: list[str]
    failures: list[str]


class ShardRun:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.host_lock = folder / "host.lock"
        self.tables = folder / "tables.duckdb"  # a copy, which each worker copies again

    def orders(self) -> ShardOrders:
        return msgspec.json.decode((self.folder / "orders.json").read_bytes(), type=ShardOrders)

    def report(self, shard: int) -> ShardReport | None:
        file = self.folder / f"{shard}.json"
        return msgspec.json.decode(file.read_bytes(), type=ShardReport) if file.exists() else None

    def save(self, name: str | int, content: ShardOrders | ShardReport) -> None:
        write_atomically(self.folder / f"{name}.json", msgspec.json.encode(content))

    def require_host(self) -> None:
        """Without it the home is unlocked, and another run may spend the same budget on the same sessions."""
        try:
            with self.host_lock.open("rb") as file:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return
        except FileNotFoundError:
            pass
        raise HaltedError(
            f"No host holds {self.host_lock}: its backfill has ended, or this machine does not share "
            "that folder and its locks."
        )

    def remove(self) -> None:
        """Waits for workers first: their calls under way are paid for, and belong in the ledger."""
        for lock in self.folder.glob("*.lock"):
            with _held(lock):
                pass
        shutil.rmtree(self.folder, ignore_errors=True)


@contextmanager
def _held(lock: Path) -> Iterator[None]:
    with lock.open("ab") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


@contextmanager
def dealt(
    home: Home, first: date, last: date, is_forced: bool, shard_count: int
) -> Iterator[ShardRun | None]:
    """Reads the transcripts, and yields a round for workers unless nothing is pending.

    This must be the outermost writer: the home's accounts lack what workers spend until it is locked anew.
    """
    with home.writing():
        for left in (home.folder / ROUNDS).glob("*/"):  # by a host that was killed
            ShardRun(left).remove()
        capture(home)
        if not (orders := _orders(home, first, last, is_forced, shard_count)):
            yield None
            return
        shard_run = ShardRun(home.folder.absolute() / ROUNDS / secrets.token_hex(4))
        before = _session_files(home)
        try:
            shard_run.save("orders", orders)
            home.close_database()
            shutil.copyfile(home.database, shard_run.tables)
            with _held(shard_run.host_lock):
                yield shard_run
            for shard in range(len(orders.shards)):
                _take_in(home, shard, shard_run.report(shard))
        finally:
            shard_run.remove()
        # A worker that was killed has reported none of its sessions.
        home.journal.summarized |= {
            name for name, files in _session_files(home).items() if files != before.get(name)
        }


def _session_files(home: Home) -> dict[str, list[SessionFile]]:
    with home.tables() as tables:
        return session_files(tables)


def _orders(home: Home, first: date, last: date, is_forced: bool, shard_count: int) -> ShardOrders | None:
    with home.tables() as tables:
        periods = periods_between(home, tables, first, last, is_forced)
        wanted = sessions_to_summarize(home, tables, periods, is_forced)
        due = [digest for digest in survey(home, tables) if digest.session_id in wanted]
        files = session_files(tables)
    if not due:
        return None
    days, redone = days_among(periods), ForcedProgress(home) if is_forced else None
    # Dealt in turn from the newest, so that each share of a short budget goes to the newest of them all.
    due.sort(key=lambda d: max(days_to_summarize(d, files, redone).intersection(days)), reverse=True)
    with home.digests() as digests:  # once for all: two workers could class the same tool differently
        classifier_for(home, chain.from_iterable(chain.from_iterable(map(digests.windows, due))))
    with home.tables() as tables:
        spending = tables.select(
            Spending, "calls/select_spending", machine=home.settings.machine, since=home.today
        )
    shards = [
        [digest.session_id for digest in due[n::shard_count]] for n in range(min(shard_count, len(due)))
    ]
    # Exclusion looks at checkouts, which only the host has, and it has been applied.
    return ShardOrders(replace(home.settings, exclude=()), sorted(days), is_forced, spending, shards)


def _take_in(home: Home, shard: int, report: ShardReport | None) -> None:
    """A worker's failure is only a warning, since the backfill goes on to try whatever is still pending."""
    report = report or ShardReport(set(), [], ["No worker finished it."])
    home.journal.summarized |= report.summarized
    home.journal.warnings += report.warnings
    home.journal.warnings += [f"Shard {shard} left work to this host: {line}" for line in report.failures]


def summarize_shard(shard_run: ShardRun, shard: int) -> ShardReport:
    """Safe to start twice: the second waits, and goes on from where the first ended or was killed."""
    shard_run.require_host()
    with _held(shard_run.folder / f"{shard}.lock"):
        if report := shard_run.report(shard):
            return report
        shard_run.require_host()
        attempt = len(list(shard_run.folder.glob(f"{shard}-*"))) + 1
        if attempt > MAX_ATTEMPTS:
            report = ShardReport(set(), [], [f"Its worker died {MAX_ATTEMPTS} times."])
        else:
            report = _attempt(shard_run, shard, attempt)
        shard_run.save(shard, report)
        return report


def _attempt(shard_run: ShardRun, shard: int, attempt: int) -> ShardReport:
    orders = shard_run.orders()
    home = _WorkerHome(shard_run, orders, shard, attempt)
    with home.journal.attempt("summarize it"):
        home.copy_indexes()
        with home.locked():
            if home.caller:
                earlier = ledger.written_by(
                    home.archive, orders.settings.machine, f"{shard_run.folder.name}-{shard}-"
                )
                home.caller.accounts.budget = ShardBudget(orders, earlier, shard_run.require_host)
                home.caller.is_retrying_parked = orders.is_forced
            summarize_days(
                home, set(orders.days), orders.is_forced, dict.fromkeys(orders.shards[shard], True)
            )
    return ShardReport(home.journal.summarized, home.journal.warnings, home.journal.failures)


class ShardBudget(Budget):
    """An equal part of the limit and of what was spent before the round, less the shard's own calls."""

    def __init__(
        self, orders: ShardOrders, earlier: Iterable[AnyEntry], require_host: Callable[[], None]
    ) -> None:
        count = len(orders.shards)
        # The last entry of a call holds. One that a kill cut short stays at the most that it can cost.
        calls = {entry.call_id: entry for entry in earlier if isinstance(entry, Call)}
        super().__init__(
            orders.settings.daily_budget_usd / count,
            [
                *(replace(spent, cost_usd=spent.cost_usd / count) for spent in orders.spending),
                *(Spending(call.day, call.judgement, call.cost_usd) for call in calls.values()),
            ],
        )
        self.closed.add("classify")  # the host has done that
        self._require_host = require_host

    def hold(self, day: date, judgement: Judgement, worst_usd: float, is_batched: bool = False) -> Spending:
        held = super().hold(day, judgement, worst_usd, is_batched)
        try:
            self._require_host()  # only now, since holding may have waited for minutes
        except HaltedError:
            self.settle(held, 0, is_batched)
            raise
        return held


class _ShardDigests(Digests):
    def __init__(self, folder: Path, session_ids: set[str]) -> None:
        super().__init__(folder)
        self._session_ids = session_ids

    def all(self) -> list[Digest]:
        return [digest for digest in super().all() if digest.session_id in self._session_ids]


class _WorkerHome(Home):
    """The host's archive, digests and replies, with a lock, databases and ledger files of its own."""

    def __init__(self, shard_run: ShardRun, orders: ShardOrders, shard: int, attempt: int) -> None:
        self._scratch = shard_run.folder / f"{shard}-{attempt}"
        self._scratch.mkdir()
        super().__init__(self._scratch, orders.settings)
        self.folder = shard_run.folder.parent.parent
        self.archive = self.folder / self.archive.name
        self.replies = Replies(self.folder / self.replies.folder.name)
        self._round, self._session_ids = shard_run, set(orders.shards[shard])
        self._writer = f"{shard_run.folder.name}-{shard}-{attempt}"

    def copy_indexes(self) -> None:
        shutil.copyfile(self._round.tables, self.database)
        linked_copy(self.folder / "digests", self._scratch / "digests")

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Git and the readers' snapshot are the host's business."""
        with self.locked():
            yield

    def digests(self) -> Digests:
        return _ShardDigests(self._scratch / "digests", self._session_ids)

    def record(self, entries: Iterable[AnyEntry]) -> None:
        with self._recording:
            ledger.append(self.archive, self.settings.machine, self.clock(), entries, self._writer)

    def work(self, task: str, jobs: Mapping[str, Callable[[], object]], may_fork: bool = False) -> None:
        def hosted(job: Callable[[], object]) -> None:
            self._round.require_host()
            job()

        super().work(task, {what: partial(hosted, job) for what, job in jobs.items()})
