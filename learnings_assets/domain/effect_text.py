"""The effect of memory in words, for the terminal and the report."""

from collections.abc import Iterator

from learnings_assets.domain.effect import LEAST_ERRORS, LEAST_SESSIONS, Comparison, Effect, Tally
from learnings_assets.domain.text import plural

NO_PROOF = (
    "Before and after is no proof: the code changes meanwhile, "
    "and an error that was fixed once tends to stay away without any memory."
)
NONE_TOLD = "Too little data: no session has begun since one was told of a fix."
NO_HOLDOUT = (
    "There is no holdout, so no fair comparison. To start one, set `holdout_share = 0.2` in config.toml."
)


def holdout_findings(effect: Effect) -> Iterator[tuple[str, str, str]]:
    """Each measure's name, its finding, and the figures behind that."""
    met, calls = effect.recurrence, effect.recovery
    if change := met.change:
        figures = (
            f"In {met.told:.1%} of {met.told_count:,} sessions with memory and {met.withheld:.1%} of "
            f"{met.withheld_count:,} without: {100 * change.estimate:+z.1f} points "
            f"(95% interval {100 * change.low:+.1f} to {100 * change.high:+.1f})."
        )
    else:
        figures = (
            f"{_counts(met)} It takes {LEAST_SESSIONS} of each, and {LEAST_ERRORS} that meet such an error."
        )
    yield "Known errors come back", met.finding, figures
    if change := calls.change:
        figures = (
            f"Typically {calls.told:.1f} in {calls.told_count:,} sessions with memory and "
            f"{calls.withheld:.1f} in {calls.withheld_count:,} without: {change.estimate:+z.0%} "
            f"(95% interval {change.low:+.0%} to {change.high:+.0%})."
        )
    else:
        figures = f"{_counts(calls, ' met a known error')} It takes {LEAST_ERRORS} of each."
    yield "Tool calls to recover", calls.finding, figures


def _counts(comparison: Comparison, deed: str = "") -> str:
    told = plural(comparison.told_count, "session")
    return f"{told}{deed} with memory, and {comparison.withheld_count:,} without."


def recurrences(tally: Tally) -> str:
    if not tally.session_count:
        return "–"
    return f"{tally.recurrence_count:,} of {tally.session_count:,}" + (
        f" ({tally.share:.1%})" if tally.recurrence_count else ""
    )


def recovery(tally: Tally) -> str:
    """The median, and of how many."""
    count, stuck = len(tally.recoveries), tally.recoveries.count(None)
    if count == stuck:
        return "never passed" if count else "–"
    of = [f"median of {count - stuck:,}"] * (count - stuck > 1) + [f"{stuck:,} never passed"] * bool(stuck)
    return f"{tally.median_calls:g}" + (f" ({', '.join(of)})" if of else "")
