"""Compares two samples with intervals that hold however often one looks.

A report is read again and again as sessions come in, and an ordinary 95% interval would sooner or later
exclude zero by chance. So the critical value is that of a normal-mixture confidence sequence.
"""

import math
from collections.abc import Callable, Sequence
from statistics import fmean

from msgspec import Struct

Weighted = Sequence[tuple[bool, float]]  # outcomes, each with its weight
Stratum = tuple[Sequence[float], Sequence[float]]  # two samples that can be compared; neither is empty
_TIGHTEST_AT = 100  # observations in the smaller sample


class Interval(Struct, frozen=True):
    estimate: float
    low: float
    high: float

    def mapped(self, function: Callable[[float], float]) -> "Interval":
        return Interval(function(self.estimate), function(self.low), function(self.high))


class Difference(Struct, frozen=True):
    one: float
    other: float
    interval: Interval  # of `one` less `other`


def _critical_value(size: float, risk: float) -> float:
    """Return the critical value for a sample size. `risk` is the chance that the interval ever misses."""
    grown = 10 * size / _TIGHTEST_AT
    return math.sqrt((1 + 1 / grown) * math.log((1 + grown) / risk**2))


def _effective_size(sample: Weighted) -> float:
    """Return the number of equally weighted outcomes that would be as informative as the sample."""
    return sum(weight for _, weight in sample) ** 2 / sum(weight**2 for _, weight in sample)


def _wilson_interval(sample: Weighted, critical: float) -> Interval:
    """Return Wilson's interval for the share of true outcomes, which holds for rare events too."""
    share, pull = fmean(*zip(*sample, strict=True)), critical**2 / _effective_size(sample)
    centre, reach = share + pull / 2, math.sqrt(pull * share * (1 - share) + pull**2 / 4)
    return Interval(share, (centre - reach) / (1 + pull), (centre + reach) / (1 + pull))


def difference_of_shares(one: Weighted, other: Weighted, risk: float) -> Difference:
    """Return the difference between two shares, with an interval by Newcombe's method."""
    critical = _critical_value(min(_effective_size(one), _effective_size(other)), risk)
    a, b = _wilson_interval(one, critical), _wilson_interval(other, critical)
    estimate = a.estimate - b.estimate
    below = math.hypot(a.estimate - a.low, b.high - b.estimate)
    above = math.hypot(a.high - a.estimate, b.estimate - b.low)
    return Difference(a.estimate, b.estimate, Interval(estimate, estimate - below, estimate + above))


def difference_of_means(strata: Sequence[Stratum], risk: float) -> Difference:
    """Return the difference of means, taken within each stratum and then averaged.

    This equals a regression with an intercept for each stratum.
    """
    weights = [len(one) * len(other) / (len(one) + len(other)) for one, other in strata]
    means = [(fmean(one), fmean(other)) for one, other in strata]
    a, b = (fmean(side, weights) for side in zip(*means, strict=True))
    squares = 0.0
    for (one, other), (mean_one, mean_other), weight in zip(strata, means, weights, strict=True):
        squares += sum((x - mean_one) ** 2 for x in one) + sum((x - mean_other) ** 2 for x in other)
        squares += weight * (mean_one - mean_other - (a - b)) ** 2
    freedom = sum(len(one) + len(other) - 1 for one, other in strata) - 1
    reach = _critical_value(sum(weights), risk) * math.sqrt(squares / freedom / sum(weights))
    return Difference(a, b, Interval(a - b, a - b - reach, a - b + reach))
