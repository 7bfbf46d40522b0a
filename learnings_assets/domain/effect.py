"""Whether remembered fixes help. Only the holdout, which chance decides, can ever support a claim."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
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
    taught_by: str  # a session
    known_at: float  # when that ended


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
    by_project = defaultdict(list)
    for trial in trials:
        by_project[trial.project].append(trial)
    courses = [_course(fix, by_project[fix.project]) for fix in fixes]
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


def _course(fix: Fix, trials: Sequence[Trial]) -> Course:
    """The session that taught the fix is bound to have the error, so it is no recurrence."""
    told = {t.session_id: t.offered[fix.id] for t in trials if fix.id in t.offered and not t.is_withheld}
    since, course = min(told.values(), default=math.inf), Course(fix, Tally(), Tally())
    for trial in trials:
        is_before, has_error = trial.began_at < since, fix.id in trial.errors
        is_later = trial.began_at > fix.known_at and trial.session_id != fix.taught_by
        if is_later and (is_before or (trial.is_logged and not trial.is_withheld)):
            tally = course.before if is_before else course.after
            tally.session_count += 1
            tally.recurrence_count += has_error
        if has_error and is_later and trial.session_id in told:
            course.after.recoveries.append(trial.errors[fix.id])
        elif has_error and (is_before or not is_later):
            course.before.recoveries.append(trial.errors[fix.id])
    return course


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
