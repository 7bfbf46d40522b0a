"""Records each model call and its cost in the ledger, and counts repeated failures on a subject."""

import secrets
from collections.abc import Callable, Iterable
from datetime import date
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import asdict, replace

from learnings_assets.analysts.claude.budget import Budget, Spending
from learnings_assets.analysts.claude.prices import BATCHED, cost_usd
from learnings_assets.analysts.claude.prompts import load_prompt
from learnings_assets.analysts.claude.replies import Replies
from learnings_assets.analysts.claude.transport import Request, Response, Usage
from learnings_assets.domain.ledger import AnyEntry, Call, Judgement, Outcome
from learnings_assets.domain.text.redaction import redact
from learnings_assets.domain.text.strings import one_line
from learnings_assets.settings import Settings

MAX_STRIKES = 3  # bad replies in a row, after which a subject is parked
_OUTCOMES: dict[str | None, Outcome] = {
    None: "answered",
    "refused": "refused",
    "unusable": "unusable",
    "slow": "unusable",
}


class Strikes(Struct, frozen=True):
    """The number of bad replies in a row that a model gave on one subject, and the last error."""

    judgement: Judgement
    subject: str
    model: str
    count: int = 0
    error: str = ""

    @property
    def is_parked(self) -> bool:
        return self.count >= MAX_STRIKES


class Accounts:
    """Tracks each call's cost against the budget, records its outcome and counts strikes."""

    def __init__(
        self,
        settings: Settings,
        spending: Iterable[Spending],
        strikes: Iterable[Strikes],
        replies: Replies,
        today: Callable[[], date],
        record: Callable[[Iterable[AnyEntry]], None],
    ) -> None:
        self.settings, self.replies, self.today, self.record = settings, replies, today, record
        self.budget = Budget(settings.daily_budget_usd, spending)
        self._strikes = {(entry.judgement, entry.subject, entry.model): entry for entry in strikes}
        self.answering_models: set[str] = set()  # in this run, which shows that the account can use them

    def strikes(self, of: Request | Call) -> Strikes:
        key = of.judgement, of.subject, of.model
        return self._strikes.get(key) or Strikes(*key)

    def open(self, request: Request, most: Usage, is_batched: bool = False) -> Call:
        """Reserve a call's worst-case cost and return its ledger entry.

        The caller records that before sending.
        """
        worst = cost_usd(request.model, most, self.settings.prices) * (BATCHED if is_batched else 1)
        held = self.budget.hold(self.today(), request.judgement, worst, is_batched)
        return Call(
            f"call-{secrets.token_hex(8)}",
            held.day,
            self.settings.machine,
            self.settings.analyst,
            request.judgement,
            request.subject,
            request.model,
            request.key,
            "batched" if is_batched else "started",
            held.cost_usd,
        )

    def close(self, call: Call, response: Response) -> Response:
        """Record a call's outcome and cost. Return the response with its text validated and redacted."""
        is_batched, cost = call.outcome == "batched", call.cost_usd
        try:
            if response.usage:
                listed = cost_usd(call.model, response.usage, self.settings.prices)
                cost = response.cost_usd or listed * (BATCHED if is_batched else 1)
            response = _validated(call.judgement, response)
            if not response.fault and call.judgement == "summarize":
                self.replies.put(call.subject, call.key, response.text.encode())
            outcome, usage = _OUTCOMES.get(response.fault, "failed"), asdict(response.usage or Usage())
            if not response.fault:
                self.answering_models.add(call.model)
            elif response.fault == "rejected" and call.model in self.answering_models:
                outcome = "unusable"
            self.record([replace(call, outcome=outcome, cost_usd=cost, error=response.error, **usage)])
        finally:
            self.budget.settle(Spending(call.day, call.judgement, call.cost_usd), cost, is_batched)
        if outcome != "failed":
            strikes = self.strikes(call)
            self._strikes[call.judgement, call.subject, call.model] = replace(
                strikes, count=strikes.count + 1 if response.fault else 0, error=response.error
            )
        return response


def _validated(judgement: Judgement, response: Response) -> Response:
    """Validate a reply against its schema, and redact it.

    A gateway may ignore the schema, and a model may repeat a secret.
    """
    if response.fault:
        return replace(response, error=one_line(redact(response.error), 300))
    prompt = load_prompt(judgement)
    shape = prompt.reply
    try:
        given = _with_listed_capitals(msgspec.json.decode(response.text), prompt.schema)
        reply = _redacted(msgspec.to_builtins(msgspec.convert(given, shape)))
        return replace(response, text=msgspec.json.encode(msgspec.convert(reply, shape)).decode())
    except msgspec.ValidationError as error:
        cause = f"the reply does not fit its schema ({one_line(redact(str(error)), 120)})"
    except (ValueError, TypeError, RecursionError):
        cause = "the reply is not the JSON that was asked for" if response.text else "the reply is empty"
    return replace(response, text="", fault="unusable", error=cause)


def _with_listed_capitals(value: Any, schema: dict[str, Any]) -> Any:
    """Spell each enum's value as the schema does. Structured output does not hold a model to the capitals."""
    for option in schema.get("anyOf", ()):
        value = _with_listed_capitals(value, option)
    if isinstance(value, dict):
        fields = schema.get("properties", {})
        return {key: _with_listed_capitals(entry, fields.get(key, {})) for key, entry in value.items()}
    if isinstance(value, list):
        return [_with_listed_capitals(entry, schema.get("items", {})) for entry in value]
    if isinstance(value, str):
        return next((name for name in schema.get("enum", ()) if str(name).lower() == value.lower()), value)
    return value


def _redacted(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _redacted(entry) for key, entry in value.items()}
    if isinstance(value, list):
        return list(map(_redacted, value))
    return redact(value) if isinstance(value, str) else value
