"""A machine's daily budget. A call is allowed only if its worst-case cost fits beside those in flight."""

import threading
from collections import defaultdict
from collections.abc import Iterable
from datetime import date

from msgspec import Struct

from learnings_assets.domain.errors import DeferredError
from learnings_assets.domain.ledger import Judgement

# A backlog of sessions must leave something for the tickets and rollups of those that were summarized.
SUMMARIES_SHARE = 0.8


class Spending(Struct, frozen=True):
    day: date
    judgement: Judgement
    cost_usd: float


class Budget:
    """Tracks spent and reserved money by day and judgement. Threads may share one."""

    def __init__(self, limit_usd: float, recorded: Iterable[Spending]) -> None:
        self.limit_usd = limit_usd
        self._spent: dict[tuple[date, Judgement], float] = defaultdict(float)  # held money included
        for spending in recorded:
            self._spent[spending.day, spending.judgement] += spending.cost_usd
        self._dearest: dict[Judgement, float] = defaultdict(float)
        self._under_way = 0
        self._changed = threading.Condition()
        # Once a request has not fitted, smaller ones do not jump the queue: it is in order of priority.
        self.closed: set[Judgement] = set()

    @property
    def refusal(self) -> DeferredError:
        return DeferredError(
            f"The daily budget of ${self.limit_usd:.2f} does not cover all the work. "
            "The rest stays pending for tomorrow, or until you raise daily_budget_usd."
        )

    def left_usd(self, day: date) -> float:
        return self.limit_usd - sum(spent for (on, _), spent in self._spent.items() if on == day)

    def hold(self, day: date, judgement: Judgement, worst_usd: float, is_batched: bool = False) -> Spending:
        """Reserve `worst_usd` for a call, or raise `DeferredError` if it does not fit.

        Wait first while calls in flight may still leave room. A batch's money stays reserved after this run.
        """
        if 0 < self.limit_usd < worst_usd:  # it can never fit, and must not block the others for good
            raise DeferredError(
                f"Some requests could cost more than the whole daily budget of ${self.limit_usd:.2f}. "
                "They stay pending until you raise daily_budget_usd."
            )
        with self._changed:
            while True:
                needed = max(worst_usd, self._dearest[judgement])  # a gateway may charge more than we reckon
                has_share = (
                    judgement != "summarize" or self._spent[day, judgement] < SUMMARIES_SHARE * self.limit_usd
                )
                if judgement not in self.closed and has_share and needed <= self.left_usd(day):
                    self._spent[day, judgement] += needed
                    self._under_way += not is_batched
                    return Spending(day, judgement, needed)
                if judgement in self.closed or not self._under_way:
                    self.closed.add(judgement)
                    raise self.refusal
                self._changed.wait()

    def settle(self, held: Spending, cost_usd: float, is_batched: bool = False) -> None:
        """Replace a reservation with the call's actual cost, and wake the calls that wait for room."""
        with self._changed:
            self._spent[held.day, held.judgement] += cost_usd - held.cost_usd
            if cost_usd > held.cost_usd or self._dearest[held.judgement]:
                self._dearest[held.judgement] = max(cost_usd, self._dearest[held.judgement])
            self._under_way -= not is_batched
            self._changed.notify_all()
