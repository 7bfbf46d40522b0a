"""The effect of memory in words, for the terminal and the report."""

from collections.abc import Iterator

from learnings_assets.domain.evaluation.effect import (
    LEAST_ERRORS,
    LEAST_SESSIONS,
    Comparison,
    Course,
    Effect,
    Tally,
)
from learnings_assets.domain.text.strings import plural

NO_PROOF = (
    "Before and after is no proof: the code changes meanwhile, "
    "and an error that was fixed once tends to stay away without any memory."
)
NO_HOLDOUT = (
    "There is no holdout, so no fair comparison. To start one, set `holdout_share = 0.2` in config.toml."
)


def nothing_to_compare(effect: Effect) -> str:
    """Return why there is nothing to compare yet, or "" if there is something."""
    if not effect.fixes:
        return "Too little data: no fix for an error is remembered yet."
    if effect.pooled.after.chance_count or effect.recurrence.withheld_count:
        return ""
    fixes = plural(len(effect.fixes), "remembered fix", "remembered fixes")
    return f"Too little data: no session has begun with the {fixes} yet. It takes `learnings install`."


def holdout_findings(effect: Effect) -> Iterator[tuple[str, str, str]]:
    """Yield each measure's name, its finding, and the figures behind that."""
    met, calls = effect.recurrence, effect.recovery
    if change := met.change:
        figures = (
            f"In {met.told:.1%} of {met.told_count:,} sessions with memory and {met.withheld:.1%} of "
            f"{met.withheld_count:,} without: {100 * change.estimate:+z.1f} points "
            f"(95% interval {100 * change.low:+.1f} to {100 * change.high:+.1f})."
        )
    else:
        figures = f"{_counts(met)}. It takes {LEAST_SESSIONS} of each, and {LEAST_ERRORS} with a known error."
    yield "Known errors come back", met.finding, figures
    if change := calls.change:
        figures = (
            f"Typically {calls.told:.1f} in {calls.told_count:,} sessions with memory and "
            f"{calls.withheld:.1f} in {calls.withheld_count:,} without: {change.estimate:+z.0%} "
            f"(95% interval {change.low:+.0%} to {change.high:+.0%})."
        )
    else:
        figures = f"{_counts(calls)} met the same errors. It takes {LEAST_ERRORS} of each."
    yield "Tool calls to recover", calls.finding, figures


def _counts(comparison: Comparison) -> str:
    return f"{plural(comparison.told_count, 'session')} with memory and {comparison.withheld_count:,} without"


def before_and_after(course: Course) -> Iterator[tuple[str, str]]:
    """Yield a label and a description for the tally before the fix, then for the one after."""
    unit = "later session" if course.fix else "chance"
    for label, tally in (("Before", course.before), ("After", course.after)):
        came = f"came back in {tally.recurrence_count:,} of {plural(tally.chance_count, unit)}"
        came += f" ({100 * tally.share:.3g}%)" if tally.share else ""
        facts = [_recovery(tally)] * bool(tally.recoveries) + [came] * bool(tally.chance_count)
        yield label, "; ".join(facts) or "no sessions"


def _recovery(tally: Tally) -> str:
    count, stuck = len(tally.recoveries), tally.recoveries.count(None)
    if tally.median_calls is None:
        return f"never recovered in {plural(count, 'try', 'tries')}"
    calls = f"{tally.median_calls:g} tool call{'s' * (tally.median_calls != 1)}"
    of = f" (the median of {count - stuck:,} times)" * (count - stuck > 1)
    return f"recovered in {calls}{of}" + f", and never in {plural(stuck, 'try', 'tries')}" * bool(stuck)
