"""Prints what a dry run has found."""

import math

from learnings_assets.analysts.claude.estimates import Estimate
from learnings_assets.cli.console import finish, say
from learnings_assets.domain.periods import LEVELS, stretches
from learnings_assets.domain.text.strings import dollars, plural, shortlist
from learnings_assets.home.run_report import RunReport
from learnings_assets.services.dry_run import DryRun
from learnings_assets.settings import Settings


def report_plan(settings: Settings, report: RunReport, found: DryRun) -> None:
    """Print what a dry run found to do, and what that would cost."""
    tally, periods = report.tally, found.periods
    say(
        f"Dry run: nothing was changed. {plural(tally['transcripts read'], 'transcript')} to read, "
        f"and {plural(found.session_count, 'session')} to summarize with the {settings.analyst} analyst."
    )
    for level in LEVELS:
        due = [period for period in periods if period.level == level]
        spans = [
            f"{run[0].name} to {run[-1].name}" if len(run) > 1 else run[0].name for run in stretches(due, 0)
        ]
        if due:
            say(f"  {plural(len(due), f'{level} partition')}: {', '.join(shortlist(spans, ''))}")
    if not periods:
        say("  No partition is due.")
    _say_cost(found, settings.daily_budget_usd)
    finish(report)


def _say_cost(found: DryRun, budget: float) -> None:
    def totals(parts: list[Estimate]) -> str:
        sent, received = sum(part.input_tokens for part in parts), sum(part.output_tokens for part in parts)
        calls = plural(sum(part.call_count for part in parts), "call")
        return f"{calls}, {sent:,} tokens in and {received:,} out, {dollars(sum(p.cost_usd for p in parts))}"

    say(f"Estimate: {totals(found.estimates)}.")
    for estimate in found.estimates:
        say(f"  {estimate.judgement} ({estimate.model}): {totals([estimate])}")
    if cost := sum(estimate.cost_usd for estimate in found.estimates):
        left = max(0, budget - found.spent_today_usd)
        days = (
            f" It would take about {plural(1 + math.ceil((cost - left) / budget), 'day')}." if budget else ""
        )
        say(f"Today's budget has {dollars(left)} of {dollars(budget)} left.{days if cost > left else ''}")
