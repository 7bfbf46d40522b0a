"""Has other machines summarize, in shards: the host deals the sessions, and a worker does one shard.

The host holds the home's lock throughout. All that workers need is in one folder of the shared home,
and they spend only while the host that made it is alive. A shard has one worker at a time.
"""

import dataclasses
import fcntl
import secrets
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import date
from itertools import chain
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from learnings_assets.analysts.claude.budget import Budget, Spending
from learnings_assets.archive import ledger
from learnings_assets.domain.errors import HaltedError
from learnings_assets.domain.ledger import AnyEntry, Call, Judgement
from learnings_assets.files import write_atomically
from learnings_assets.home.database import Database
from learnings_assets.home.home import Home
from learnings_assets.home.paths import Paths
from learnings_assets.home.run_report import RunReport
from learnings_assets.pipeline.changes.footprints import record_footprints
from learnings_assets.pipeline.sessions.classify import classifier_for
from learnings_assets.pipeline.sessions.coverage import SessionFile
from learnings_assets.pipeline.sessions.pending import (
    Selection,
    due_sessions,
    session_files,
)
from learnings_assets.pipeline.sessions.summarize import summarize_days
from learnings_assets.settings import Settings
from learnings_assets.transcripts.digests.store import linked_copy, read_windows

RUNS = "shards"
MAX_ATTEMPTS = 3  # a shard that kills its worker must not go on to kill them all


class ShardOrders(Struct, frozen=True):
    settings: Settings
    selection: Selection
    spending: list[Spending]  # the machine's, before the run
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
        """Raise unless the host is alive. Without it another run may spend the same budget."""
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
        """Delete the folder once the workers have ended: their calls under way belong in the ledger."""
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
def dealt(home: Home, selection: Selection, shard_count: int) -> Iterator[ShardRun | None]:
    """Deal the due sessions into shards, and yield the run for workers unless nothing is due."""
    with home.writing():
        for left in (home.paths.folder / RUNS).glob("*/"):  # by a host that was killed
            ShardRun(left).remove()
        if not (orders := _orders(home, selection, shard_count)):
            yield None
            return
        shard_run = ShardRun(home.paths.folder.absolute() / RUNS / secrets.token_hex(4))
        before = _session_files(home.database)
        try:
            shard_run.save("orders", orders)
            home.database.close()
            shutil.copyfile(home.paths.database, shard_run.tables)
            with _held(shard_run.host_lock):
                yield shard_run
            for shard in range(len(orders.shards)):
                _take_in(home.report, shard, shard_run.report(shard))
        finally:
            shard_run.remove()
            home.model.close()  # its accounts lack what the workers have spent
            if selection.is_forced:
                home.model.retry_parked()
        # A worker that was killed has reported none of its sessions.
        home.report.summarized |= {
            name for name, files in _session_files(home.database).items() if files != before.get(name)
        }


def _session_files(database: Database) -> dict[str, list[SessionFile]]:
    with database.tables() as tables:
        return session_files(tables)


def _orders(home: Home, selection: Selection, shard_count: int) -> ShardOrders | None:
    with home.database.tables() as tables:
        due = due_sessions(home, tables, selection, retries_parked=selection.is_forced)
    if not due:
        return None
    # Dealt in turn from the newest, so that each share of a short budget goes to the newest of them all.
    digests = [digest for digest, _ in sorted(due, key=lambda session: max(session.days), reverse=True)]
    windows = (window for digest in digests for window in read_windows(home.paths.digests, digest))
    classifier_for(home, chain.from_iterable(windows))  # once: two workers could class a tool differently
    record_footprints(home, digests)  # only the host has the checkouts
    with home.database.tables() as tables:
        spending = tables.select(
            Spending, "calls/select_spending", machine=home.settings.machine, since=home.clock.today
        )
    shards = [[d.session_id for d in digests[n::shard_count]] for n in range(min(shard_count, len(digests)))]
    # Exclusion looks at checkouts, which only the host has, and it has been applied.
    return ShardOrders(replace(home.settings, exclude=()), selection, spending, shards)


def _take_in(host: RunReport, shard: int, report: ShardReport | None) -> None:
    """Add a shard's report to the host's. A failure is only a warning: the host tries it next."""
    report = report or ShardReport(set(), [], ["No worker finished it."])
    host.summarized |= report.summarized
    host.warnings += report.warnings
    host.warnings += [f"Shard {shard} left work to this host: {line}" for line in report.failures]


def summarize_shard(shard_run: ShardRun, shard: int) -> ShardReport:
    """Summarize one shard. Started twice, the second waits, and goes on from where the first ended."""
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
    """Summarize into the host's archive, with a lock, databases and ledger files of this attempt's own."""
    orders, host = shard_run.orders(), Paths.of(shard_run.folder.parent.parent)
    own = Paths.of(shard_run.folder / f"{shard}-{attempt}")
    own.folder.mkdir()
    paths = dataclasses.replace(host, lock=own.lock, database=own.database, digests=own.digests)
    report = RunReport()
    home, writers = Home(paths, orders.settings, report=report), f"{shard_run.folder.name}-{shard}-"
    home.ledger.writer = f"{writers}{attempt}"
    home.pool.size = 1  # Celery's processes may not start others
    with report.attempt("summarize it"):
        shutil.copyfile(shard_run.tables, paths.database)
        linked_copy(host.digests, paths.digests)
        with home.lock.held():  # and not `writing`: git and the readers' snapshot are the host's business
            if caller := home.model.caller():
                earlier = ledger.written_by(paths.archive, orders.settings.machine, writers)
                caller.accounts.budget = ShardBudget(orders, earlier, shard_run.require_host)
                caller.is_retrying_parked = orders.selection.is_forced
            else:  # with no budget to ask, the host is looked for before each session
                report.on_progress = lambda *_: shard_run.require_host()
            summarize_days(home, orders.selection, dict.fromkeys(orders.shards[shard], True))
    return ShardReport(report.summarized, report.warnings, report.failures)


class ShardBudget(Budget):
    """An equal part of the limit and of what was spent before the run, less the shard's own calls."""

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
