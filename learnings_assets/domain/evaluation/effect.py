"""Measures whether remembered fixes help. Only the random holdout can support a claim that they do."""

import math
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from statistics import median
from typing import Literal

from msgspec import Struct

from learnings_assets.domain.evaluation.intervals import (
    Difference,
    Interval,
    difference_of_means,
    difference_of_shares,
)

RISK = 0.05  # the chance of any false claim, ever, in the two measures together
LEAST_SESSIONS = 20  # on each side of a comparison of how often errors came back
LEAST_ERRORS = 10  # sessions with an error: in total for that comparison, and on each side for recoveries
LONGEST_RECOVERY = 50  # tool calls; a longer one, or none, counts as this in the holdout's comparison
Finding = Literal["helps", "harms", "no clear effect", "too little data"]


class Fix(Struct, frozen=True):
    """A remembered fix for an error."""

    id: str
    project: str
    known_at: float  # when the session that taught it ended
    error: str = ""
    remedy: str = ""


class Trial(Struct, frozen=True):
    """One session: what the hooks did for it, and which remembered errors it met."""

    project: str
    began_at: float
    errors: Mapping[str, int | None]  # by fix, in their order: the tool calls until it passed, if it did
    is_logged: bool = False
    is_withheld: bool = False
    holdout_share: float = 0
    offered: frozenset[str] = frozenset()  # the ids of fixes

    @property
    def has_memory(self) -> bool:
        return self.is_logged and not self.is_withheld


class Tally(Struct):
    """How often an error came back in a set of sessions, and the tool calls that each recovery took."""

    chance_count: int = 0  # a session has one for each fix that was known when it began
    recurrence_count: int = 0
    recoveries: list[int | None] = []

    @property
    def share(self) -> float | None:
        return self.recurrence_count / self.chance_count if self.chance_count else None

    @property
    def median_calls(self) -> float | None:
        passed = [calls for calls in self.recoveries if calls is not None]
        return median(passed) if passed else None


class Course(Struct, frozen=True):
    """The tallies before and after sessions had a fix in their memory. `fix` is None for all fixes pooled."""

    fix: Fix | None
    told_count: int
    before: Tally
    after: Tally
    has_enough_data: bool


class Comparison(Struct, frozen=True):
    """One measure, compared between sessions that got memory (`told`) and those that did not."""

    finding: Finding
    told_count: int  # sessions
    withheld_count: int
    told: float | None = None
    withheld: float | None = None
    change: Interval | None = None


class Effect(Struct, frozen=True):
    fixes: list[Course]
    pooled: Course
    recurrence: Comparison  # the share of sessions that met a remembered error; it changes by a difference
    recovery: Comparison  # the geometric mean of their tool calls to recover; it changes by a fraction


def measure(fixes: Sequence[Fix], trials: Sequence[Trial]) -> Effect:
    """Return the before-and-after tallies of each fix, and the holdout's comparisons."""
    courses = sorted(
        _courses(fixes, trials),
        key=lambda c: (-c.before.recurrence_count - c.after.recurrence_count, -c.told_count),
    )
    before, after = _pooled([c.before for c in courses]), _pooled([c.after for c in courses])
    most = max((min(c.before.chance_count, c.after.chance_count) for c in courses), default=0)
    told_count = sum(course.told_count for course in courses)
    pooled = Course(None, told_count, before, after, _is_enough(most, before, after))
    return Effect(courses, pooled, *compare(fixes, trials))


def _is_enough(session_count: int, before: Tally, after: Tally) -> bool:
    return (
        session_count >= LEAST_SESSIONS and before.recurrence_count + after.recurrence_count >= LEAST_ERRORS
    )


def _pooled(tallies: Sequence[Tally]) -> Tally:
    return Tally(
        sum(tally.chance_count for tally in tallies),
        sum(tally.recurrence_count for tally in tallies),
        [calls for tally in tallies for calls in tally.recoveries],
    )


def _courses(fixes: Sequence[Fix], trials: Sequence[Trial]) -> Iterator[Course]:
    """Yield each fix's tallies, split at the first session with memory after the fix was known.

    The session that taught a fix is bound to have its error, so it is no recurrence. The split cannot be
    where the fix was first offered: the error itself triggers that, so "before" would always end in one.
    """
    starts: dict[tuple[str, bool], list[float]] = defaultdict(list)  # of all, and of those with memory
    met: dict[str, list[Trial]] = defaultdict(list)
    for trial in sorted(trials, key=lambda trial: trial.began_at):
        for has_memory in {False, trial.has_memory}:
            starts[trial.project, has_memory].append(trial.began_at)
        for name in trial.errors:
            met[name].append(trial)
    told = Counter(name for trial in trials if trial.has_memory for name in trial.offered)
    for fix in fixes:
        every, with_memory = starts[fix.project, False], starts[fix.project, True]
        later = with_memory[bisect_right(with_memory, fix.known_at) :]
        since = later[0] if later else math.inf
        before, after = (
            Tally(bisect_left(every, since) - bisect_right(every, fix.known_at)),
            Tally(len(later)),
        )
        for trial in met[fix.id]:
            if trial.began_at < since or trial.has_memory:
                tally = before if trial.began_at < since else after
                tally.recurrence_count += trial.began_at > fix.known_at
                tally.recoveries.append(trial.errors[fix.id])
        is_enough = _is_enough(min(before.chance_count, after.chance_count), before, after)
        yield Course(fix, told[fix.id], before, after, is_enough)


def compare(fixes: Sequence[Fix], trials: Sequence[Trial]) -> tuple[Comparison, Comparison]:
    """Compare recurrence and recovery between sessions that were randomly given or denied memory.

    Only fixes known when a session began count, since later ones may depend on its group. Recoveries are
    compared error by error: if memory prevented the easy errors, the remaining ones would otherwise make it
    look slower.
    """
    known_at = {fix.id: fix.known_at for fix in fixes}
    earliest = {fix.project: fix.known_at for fix in sorted(fixes, key=lambda fix: -fix.known_at)}
    met: tuple[list[tuple[bool, float]], list[tuple[bool, float]]] = [], []  # the told, then the withheld
    calls: dict[tuple[str, float], tuple[list[float], list[float]]] = defaultdict(lambda: ([], []))
    for trial in trials:
        share = trial.holdout_share
        if 0 < share < 1 and trial.began_at > earliest.get(trial.project, math.inf):
            first = next((name for name in trial.errors if known_at[name] < trial.began_at), None)
            # Weighted by the inverse of its group's probability, so that `holdout_share` may change.
            met[trial.is_withheld].append((bool(first), 1 / (share if trial.is_withheld else 1 - share)))
            if first:
                count = min(trial.errors[first] or LONGEST_RECOVERY, LONGEST_RECOVERY)
                calls[first, share][trial.is_withheld].append(math.log(count))
    strata = [stratum for stratum in calls.values() if all(stratum)]
    counts = sum(len(told) for told, _ in strata), sum(len(withheld) for _, withheld in strata)
    has_errors = sum(is_met for side in met for is_met, _ in side) >= LEAST_ERRORS
    shares = (
        difference_of_shares(*met, RISK / 2) if has_errors and min(map(len, met)) >= LEAST_SESSIONS else None
    )
    means = difference_of_means(strata, RISK / 2) if min(counts) >= LEAST_ERRORS else None
    return _comparison(shares, len(met[0]), len(met[1]), float), _comparison(means, *counts, math.exp)


def _comparison(
    found: Difference | None, told_count: int, withheld_count: int, scale: Callable[[float], float]
) -> Comparison:
    if not found:
        return Comparison("too little data", told_count, withheld_count)
    change = found.interval.mapped(lambda value: scale(value) - scale(0))
    low, high = round(change.low, 6), round(change.high, 6)  # samples with no spread differ by rounding
    finding: Finding = "helps" if high < 0 else "harms" if low > 0 else "no clear effect"
    return Comparison(finding, told_count, withheld_count, scale(found.one), scale(found.other), change)
