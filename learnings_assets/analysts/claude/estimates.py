"""Estimates what requests would cost, without sending them."""

from collections import defaultdict

from msgspec import Struct

from learnings_assets.analysts.claude.prices import BATCHED, Prices, cost_usd
from learnings_assets.analysts.claude.transport import Request, Usage
from learnings_assets.domain.ledger import Judgement

# Assumptions, since nothing can be counted without a call. A reply includes the model's thinking.
_BYTES_A_TOKEN, _SHARE_OF_ROOM_USED = 3.2, 0.3


class Estimate(Struct, frozen=True):
    judgement: Judgement
    model: str
    call_count: int
    input_tokens: int
    output_tokens: int
    cost_usd: float


class Estimator:
    """Collects the requests of a dry run, and totals their likely cost by judgement and model."""

    def __init__(self, prices: Prices, is_batched: bool) -> None:
        self.prices, self.is_batched = prices, is_batched
        self._noted: list[tuple[Judgement, str, Usage]] = []

    def note(self, request: Request) -> None:
        sent, received = request.byte_count / _BYTES_A_TOKEN, request.max_tokens * _SHARE_OF_ROOM_USED
        self._noted.append(
            (request.judgement, request.model, Usage(round(sent), output_tokens=round(received)))
        )

    def estimates(self) -> list[Estimate]:
        grouped = defaultdict(list)
        for judgement, model, usage in self._noted:
            grouped[judgement, model].append(usage)
        return [
            Estimate(
                judgement,
                model,
                len(usages),
                sum(usage.input_tokens for usage in usages),
                sum(usage.output_tokens for usage in usages),
                sum(cost_usd(model, usage, self.prices) for usage in usages)
                * (BATCHED if self.is_batched and judgement == "summarize" else 1),
            )
            for (judgement, model), usages in grouped.items()
        ]
