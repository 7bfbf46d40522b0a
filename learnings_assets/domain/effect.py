"""Whether remembered fixes help. Only the holdout, which chance decides, can ever support a claim."""

import math
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from statistics import fmean, median
from typing import Literal

from msgspec import Struct

from learnings_assets.domain.intervals import (
    Interval,
    Sample,
    difference,
    mean,
    mean_interval,
    share_interval,
)

RISK = 0.05  # of any false claim, ever, in the two measures together
LEAST_SESSIONS = 20  # on each side of a comparison of how often errors came back
LEAST_ERRORS = 10  # sessions with one: in all for that, and on each side for recoveries
LONGEST_RECOVERY = 50  # tool calls; a longer one, or none, counts as this in the holdout's comparison
Finding = Literal["helps", "harms", "no clear effect", "too little data"]

_Arms = tuple[list[tuple[float, float]], list[tuple[float, float]]]  # the told, then the withheld


class Fix(Struct, frozen=True):
    id: str
    project: str
    text: str
    known_at: float  # when the session that taught it ended


class Trial(Struct, frozen=True):
    """One session: what the hooks offered it, and which remembered errors it met."""

    session_id: str
    project: str
    began_at: float
    errors: Mapping[str, int | None]  # by fix, the tool calls until it first passed; None if it never did
    offered: Mapping[str, float] = {}  # by fix, when
    is_logged: bool = False
    is_withheld: bool = False
    holdout_share: float = 0

    @property
    def has_memory(self) -> bool:
        return self.is_logged and not self.is_withheld


class Tally(Struct):
    """A session counts once for each fix that it could have needed."""

    session_count: int = 0
    recurrence_count: int = 0
    recoveries: list[int | None] = []

    @property
    def share(self) -> float | None:
        return self.recurrence_count / self.session_count if self.session_count else None

    @property
    def median_calls(self) -> float | None:
        passed = [calls for calls in self.recoveries if calls is not None]
        return median(passed) if passed else None


class Course(Struct, frozen=True):
    """Before and after sessions were first told of a fix, or of each of them."""

    fix: Fix | None
    before: Tally
    after: Tally

    @property
    def has_enough_data(self) -> bool:
        return (
            min(self.before.session_count, self.after.session_count) >= LEAST_SESSIONS
            and self.before.recurrence_count + self.after.recurrence_count >= LEAST_ERRORS
        )


class Comparison(Struct, frozen=True):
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
    courses = list(_courses(fixes, trials))
    courses.sort(
        key=lambda c: (-c.before.recurrence_count - c.after.recurrence_count, -c.after.session_count)
    )
    told = [course for course in courses if course.after.session_count or course.after.recoveries]
    pooled = Course(None, _pooled([c.before for c in told]), _pooled([c.after for c in told]))
    return Effect(courses, pooled, *compare(fixes, trials))


def _pooled(tallies: Sequence[Tally]) -> Tally:
    return Tally(
        sum(tally.session_count for tally in tallies),
        sum(tally.recurrence_count for tally in tallies),
        [calls for tally in tallies for calls in tally.recoveries],
    )


def _courses(fixes: Sequence[Fix], trials: Sequence[Trial]) -> Iterator[Course]:
    """The session that taught a fix is bound to have its error, so it is no recurrence."""
    starts: dict[tuple[str, bool], list[float]] = defaultdict(list)  # of all, and of those with memory
    met: dict[str, list[Trial]] = defaultdict(list)
    told_at: dict[str, float] = defaultdict(lambda: math.inf)
    for trial in sorted(trials, key=lambda trial: trial.began_at):
        for has_memory in {False, trial.has_memory}:
            starts[trial.project, has_memory].append(trial.began_at)
        for name in trial.errors:
            met[name].append(trial)
        for name, at in trial.offered.items() if trial.has_memory else ():
            told_at[name] = min(told_at[name], at)
    for fix in fixes:
        every, with_memory = starts[fix.project, False], starts[fix.project, True]
        since = max(told_at[fix.id], math.nextafter(fix.known_at, math.inf))
        before = Tally(bisect_left(every, since) - bisect_right(every, fix.known_at))
        after = Tally(len(with_memory) - bisect_left(with_memory, since))
        for trial in met[fix.id]:
            is_before, is_later = trial.began_at < since, trial.began_at > fix.known_at
            before.recurrence_count += is_later and is_before
            after.recurrence_count += not is_before and trial.has_memory
            if is_later and trial.has_memory and fix.id in trial.offered:
                after.recoveries.append(trial.errors[fix.id])
            elif is_before:
                before.recoveries.append(trial.errors[fix.id])
        yield Course(fix, before, after)


def compare(fixes: Sequence[Fix], trials: Sequence[Trial]) -> tuple[Comparison, Comparison]:
    """Of the sessions that chance sorted. Only what was known when one began counts, since the rest may
    follow from its lot. Each weighs the inverse of that lot's chance, so `holdout_share` may change."""
    known_at = {fix.id: fix.known_at for fix in fixes}
    earliest = {fix.project: fix.known_at for fix in sorted(fixes, key=lambda fix: -fix.known_at)}
    met: _Arms = [], []
    calls: _Arms = [], []
    for trial in trials:
        if not 0 < trial.holdout_share < 1 or trial.began_at <= earliest.get(trial.project, math.inf):
            continue
        weight = 1 / (trial.holdout_share if trial.is_withheld else 1 - trial.holdout_share)
        taken = [count for name, count in trial.errors.items() if known_at[name] < trial.began_at]
        met[trial.is_withheld].append((bool(taken), weight))
        if taken:
            logarithm = fmean(math.log(min(count or LONGEST_RECOVERY, LONGEST_RECOVERY)) for count in taken)
            calls[trial.is_withheld].append((logarithm, weight))
    has_errors = sum(map(len, calls)) >= LEAST_ERRORS
    return (
        _comparison(*met, has_errors and min(map(len, met)) >= LEAST_SESSIONS, share_interval, float),
        _comparison(*calls, min(map(len, calls)) >= LEAST_ERRORS, mean_interval, math.exp),
    )


def _comparison(
    told: Sample,
    withheld: Sample,
    has_enough_data: bool,
    interval: Callable[[Sample, float], Interval],
    scale: Callable[[float], float],
) -> Comparison:
    if not has_enough_data:
        return Comparison("too little data", len(told), len(withheld))
    change = difference(told, withheld, interval, RISK / 2).mapped(lambda value: scale(value) - scale(0))
    low, high = round(change.low, 6), round(change.high, 6)  # samples with no spread differ by rounding
    finding: Finding = "helps" if high < 0 else "harms" if low > 0 else "no clear effect"
    return Comparison(finding, len(told), len(withheld), scale(mean(told)), scale(mean(withheld)), change)
