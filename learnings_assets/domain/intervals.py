"""Compares two samples with intervals that hold however often one looks.

A report is read again and again as sessions come in, and an ordinary 95% interval would sooner or later
exclude zero by chance. So the critical value is that of a normal-mixture confidence sequence.
"""

import math
from collections.abc import Callable, Sequence

from msgspec import Struct

Sample = Sequence[tuple[float, float]]  # values, each with its weight
_TIGHTEST_AT = 100  # observations in the smaller sample


class Interval(Struct, frozen=True):
    estimate: float
    low: float
    high: float

    def mapped(self, function: Callable[[float], float]) -> "Interval":
        return Interval(function(self.estimate), function(self.low), function(self.high))


def _size(sample: Sample) -> float:
    """The number of equal weights that would be as informative."""
    return sum(weight for _, weight in sample) ** 2 / sum(weight**2 for _, weight in sample)


def mean(sample: Sample) -> float:
    return sum(value * weight for value, weight in sample) / sum(weight for _, weight in sample)


def share_interval(sample: Sample, critical: float) -> Interval:
    """Wilson's, which holds for rare events too. The values are 0 or 1."""
    share, pull = mean(sample), critical**2 / _size(sample)
    centre, reach = share + pull / 2, math.sqrt(pull * share * (1 - share) + pull**2 / 4)
    return Interval(share, (centre - reach) / (1 + pull), (centre + reach) / (1 + pull))


def mean_interval(sample: Sample, critical: float) -> Interval:
    centre = mean(sample)
    spread = mean([((value - centre) ** 2, weight) for value, weight in sample])
    reach = critical * math.sqrt(spread / max(1, _size(sample) - 1))
    return Interval(centre, centre - reach, centre + reach)


def difference(
    one: Sample, other: Sample, interval: Callable[[Sample, float], Interval], risk: float
) -> Interval:
    """`one` less `other`, by Newcombe's method. `risk` is the chance that it ever misses the truth."""
    grown = 10 * min(_size(one), _size(other)) / _TIGHTEST_AT
    critical = math.sqrt((1 + 1 / grown) * math.log((1 + grown) / risk**2))
    a, b = interval(one, critical), interval(other, critical)
    estimate = a.estimate - b.estimate
    return Interval(
        estimate,
        estimate - math.hypot(a.estimate - a.low, b.high - b.estimate),
        estimate + math.hypot(a.high - a.estimate, b.estimate - b.low),
    )
