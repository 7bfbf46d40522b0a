"""Provides the analyst that the user chose. For Claude, that includes its transport, budget and batches."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from learnings_assets.analysts.claude.accounts import Accounts, Strikes
from learnings_assets.analysts.claude.batches import Batches
from learnings_assets.analysts.claude.budget import Spending
from learnings_assets.analysts.claude.caller import Caller
from learnings_assets.analysts.claude.faults import was_the_accounts
from learnings_assets.analysts.claude.program import Program
from learnings_assets.analysts.claude.replies import Replies
from learnings_assets.domain.analyst import Analyst
from learnings_assets.domain.errors import HaltedError
from learnings_assets.domain.ledger import Call
from learnings_assets.embeddings import Embedder
from learnings_assets.home.clock import Clock
from learnings_assets.home.database import Database
from learnings_assets.home.ledger import Ledger
from learnings_assets.home.run_report import RunReport, describe
from learnings_assets.parallel import run_now
from learnings_assets.settings import Settings
from learnings_assets.warehouse.database import Warehouse

if TYPE_CHECKING:
    from learnings_assets.analysts.claude.api import Api

J = TypeVar("J")
R = TypeVar("R")


class ModelClient:
    def __init__(
        self,
        settings: Settings,
        replies: Path,
        clock: Clock,
        database: Database,
        ledger: Ledger,
        report: RunReport,
        embedder: Embedder,
        analyst: Analyst | None,
    ) -> None:
        self.settings, self.replies = settings, Replies(replies)
        self._clock, self._database, self._ledger, self._report = clock, database, ledger, report
        self._embedder, self._given = embedder, analyst
        self._caller: Caller | None = None

    @property
    def has_model(self) -> bool:
        """Whether a model makes the judgements. A key in the environment is no choice of one."""
        return bool(self._given.model) if self._given else self.settings.analyst != "offline"

    def consult(self) -> Analyst:
        """Return the analyst, ready to be asked. A model takes minutes, so the database is closed."""
        # Imported here, since the commands that only read need neither.
        from learnings_assets.analysts.claude.analyst import ClaudeAnalyst
        from learnings_assets.analysts.claude.asking import ModelContext
        from learnings_assets.analysts.offline.analyst import OfflineAnalyst

        caller = self.caller()
        if self.has_model:
            self._database.close()
        if not caller:
            return self._given or OfflineAnalyst()
        warn = self._report.warnings.append
        return ClaudeAnalyst(
            ModelContext(self.settings, caller.ask, self._ledger.record, warn, self._embedder)
        )

    def caller(self) -> Caller | None:
        """Return what makes Claude's calls, with its accounts as the ledger has them. Offline it is None."""
        if not self._caller and not self._given and self.has_model:
            with self._database.tables() as tables:
                self._caller = self._open_caller(tables)
        return self._caller

    def close(self) -> None:
        """Drop the accounts, which are read again at the next call: another process may spend meanwhile."""
        self._caller = None

    def retry_parked(self) -> None:
        """Try parked sessions again, until the lock is released."""
        if caller := self.caller():
            caller.is_retrying_parked = True

    def batches(self) -> Batches | None:
        """Return this machine's Message Batches, which only `claude-api` has."""
        caller = self.caller()
        return caller.batches if caller else None

    def collect_batches(self) -> None:
        """Take in the results of the batches that have ended."""
        if (batches := self.batches()) and batches.outstanding:
            self._database.close()
            try:
                batches.collect(self._report.warnings.append)
            except ConnectionError as error:
                self._report.warnings.append(f"A batch could not be looked at: {describe(error)}.")
            except HaltedError as error:
                self._report.note("look at a batch", error)

    @contextmanager
    def map(self, work: Callable[[J], R], jobs: Iterable[J]) -> Iterator[Iterator[Future[R]]]:
        """Yield a future for each job, in order. A model's run side by side, so none may use tables."""
        if not self.has_model:
            yield (run_now(work, job) for job in jobs)
            return
        threads = ThreadPoolExecutor(self.settings.parallel_calls)
        try:
            yield threads.map(lambda job: run_now(work, job), jobs)
        except BaseException:
            if self._caller:
                self._caller.stop()
            raise
        finally:
            threads.shutdown(
                cancel_futures=True
            )  # calls under way are paid for, so their replies are awaited

    def _open_caller(self, tables: Warehouse) -> Caller:
        settings, machine = self.settings, self.settings.machine
        accounts = Accounts(
            settings,
            tables.select(Spending, "calls/select_spending", machine=machine, since=self._clock.today),
            _strikes(settings, tables),
            self.replies,
            lambda: self._clock.today,
            self._ledger.record,
        )
        if settings.analyst == "claude-cli":
            program = Program(settings.claude_program, settings.call_timeout_seconds, settings.prices)
            return Caller(lambda: program, accounts)

        @cache
        def api() -> "Api":
            """Import the SDK at the first call: that takes seconds, which a quiet night should not spend."""
            from learnings_assets.analysts.claude.api import Api

            return Api(settings)

        if settings.api_provider != "anthropic":  # which alone has batches
            return Caller(api, accounts)
        batched = tables.select(Call, "calls/select_batched_calls", machine=machine)
        return Caller(api, accounts, Batches(api, accounts, batched))


def _strikes(settings: Settings, tables: Warehouse) -> list[Strikes]:
    """Return this machine's strikes, without those that an earlier version gave for the account's errors."""
    recorded = tables.select(Strikes, "calls/select_strikes", machine=settings.machine)
    return [strikes for strikes in recorded if not was_the_accounts(strikes.error)]


def parked_sessions(settings: Settings, tables: Warehouse) -> dict[str, str]:
    """Return why the analyst of these settings has given up on a session's day, by subject."""
    if settings.analyst == "offline":
        return {}
    return {
        strikes.subject: strikes.error
        for strikes in _strikes(settings, tables)
        if strikes.is_parked and (strikes.judgement, strikes.model) == ("summarize", settings.summarize_model)
    }
