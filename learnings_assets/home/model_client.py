"""Gives the Claude analyst its transport, and its accounts as the ledger has them."""

from collections.abc import Callable, Iterable
from datetime import date
from functools import cache
from typing import TYPE_CHECKING

from learnings_assets.analysts.claude.accounts import Accounts, Strikes
from learnings_assets.analysts.claude.batches import Batches
from learnings_assets.analysts.claude.budget import Spending
from learnings_assets.analysts.claude.caller import Caller
from learnings_assets.analysts.claude.program import Program
from learnings_assets.analysts.claude.replies import Replies
from learnings_assets.domain.ledger import AnyEntry, Call
from learnings_assets.settings import Settings
from learnings_assets.warehouse.database import Warehouse

if TYPE_CHECKING:
    from learnings_assets.analysts.claude.api import Api


def open_caller(
    settings: Settings,
    tables: Warehouse,
    replies: Replies,
    today: Callable[[], date],
    record: Callable[[Iterable[AnyEntry]], None],
) -> Caller:
    machine = settings.machine
    spending = tables.select(Spending, "calls/select_spending", machine=machine, since=today())
    strikes = tables.select(Strikes, "calls/select_strikes", machine=machine)
    accounts = Accounts(settings, spending, strikes, replies, today, record)
    if settings.analyst == "claude-cli":
        program = Program(settings.claude_program, settings.call_timeout_seconds, settings.prices)
        return Caller(lambda: program, accounts)

    @cache
    def api() -> "Api":
        """The SDK takes seconds to import, which a night with nothing to ask should not spend."""
        from learnings_assets.analysts.claude.api import Api

        return Api(settings.call_timeout_seconds, settings.api_key_command)

    return Caller(
        api,
        accounts,
        Batches(api, accounts, tables.select(Call, "calls/select_batched_calls", machine=machine)),
    )


def parked_sessions(settings: Settings, tables: Warehouse) -> dict[str, str]:
    """Why the analyst of these settings has given up on a session's day, by subject."""
    if settings.analyst == "offline":
        return {}
    return {
        strikes.subject: strikes.error
        for strikes in tables.select(Strikes, "calls/select_strikes", machine=settings.machine)
        if strikes.is_parked and (strikes.judgement, strikes.model) == ("summarize", settings.summarize_model)
    }
