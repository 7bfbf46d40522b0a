"""The few plain lines that end a run: what is new, what needs a look, and where."""

import math
from collections.abc import Collection, Iterator

import typer

from learnings_assets.analysts.claude.estimates import Estimate
from learnings_assets.cli.console import say, shortlist, warn
from learnings_assets.domain.periods import LEVELS, stretches
from learnings_assets.domain.text.strings import dollars, plural, printable
from learnings_assets.home.home import Home
from learnings_assets.pipeline import audit
from learnings_assets.pipeline.memory.refresh import TOLD, take_changes
from learnings_assets.services.dry_run import DryRun
from learnings_assets.transcripts.discovery import transcript_folders

_NOTHING = "Nothing new."


def finish(home: Home, faults: Collection[dict[str, str]] = ()) -> None:
    """Prints warnings and failures. Input that was passed over is a warning; work left undone is status 1."""
    journal = home.journal
    warnings = [
        *dict.fromkeys(journal.warnings),
        *(f"{fault['path']}: {fault['message']}." for fault in faults),
    ]
    for line in shortlist(warnings, "; see `learnings status`."):
        warn(f"Warning: {line}")
    for line in journal.delays:
        warn(f"Pending: {line}")
    for line in shortlist(list(dict.fromkeys(journal.failures)), "."):
        warn(f"Error: {line}")
    if journal.failures:
        raise typer.Exit(1)


def report_run(home: Home) -> str:
    """Returns what a run with nothing new would say, unless something needs a look."""
    journal, tally = home.journal, home.journal.tally
    with home.published() as tables:
        totals = tables.rows("status/count_everything")[0]
        late, faults = audit.late_periods(home, tables), tables.rows("warehouse/select_faults")
        latest = tables.column("status/select_latest_week")
        spent = tables.rows("calls/select_spending", machine=home.settings.machine, since=home.today)
        is_stuck = not totals["sessions"] and bool(audit.pending_sessions(home, tables))
    if not totals["sessions"] and not journal.failures and not is_stuck:
        say_no_history(home)
        finish(home, faults)
        return ""

    done = [
        (len(journal.summarized), f"{plural(len(journal.summarized), 'session')} summarized"),
        (tally["new items"], plural(tally["new items"], "new item")),
        (tally["tickets filed"], f"{plural(tally['tickets filed'], 'ticket')} filed"),
        (tally["notes added"], f"{plural(tally['notes added'], 'note')} added"),
        (
            tally["rollups written"],
            f"{plural(tally['rollups written'], 'rollup')} written ({tally['rollups sealed']} sealed)",
        ),
    ]
    news = ", ".join(text for count, text in done if count)
    say(f"{news}." if news else _NOTHING)
    if captured := len(journal.triaged - journal.summarized):
        say(f"Skipped summarizing {plural(captured, 'session')} that had been captured already.")
    for line in shortlist(sorted(journal.highlights, key=lambda line: not line.startswith("Ticket")), "."):
        say(f"  {line}")
    if changes := take_changes(home):
        say("\n  ".join(["Memory:", *shortlist(changes, f", in {home.folder / TOLD}.")]))
    for name, noun, text in (
        ("tickets_in_review", "possible ticket", "in review: `learnings review`"),
        ("tickets_waiting", "ticket", "waiting: `learnings status` says why"),
        ("unactioned_patterns", "pattern", "not acted on: `learnings patterns`"),
    ):
        if news and totals[name]:
            say(f"{plural(totals[name], noun)} {text}.")
    if news and spent:
        today = dollars(sum(row["cost_usd"] for row in spent))
        say(f"Spent today: {today} of {dollars(home.settings.daily_budget_usd)}.")
    standing = "\n".join(_standing(home, len(late)))
    say(standing)
    if news and latest:
        say(f"Read `learnings show {latest[0]}`, or see it all with `learnings report --open`.")
    finish(home, faults)
    return "" if faults or journal.warnings or journal.setbacks else printable(f"{_NOTHING}\n{standing}\n")


def _standing(home: Home, late_count: int) -> Iterator[str]:
    if late_count:
        yield f"{plural(late_count, 'sealed rollup')} with late data: `learnings restate --late` takes it in."
    if not home.settings.is_host:
        yield f"Items, tickets and rollups are left to the nightly host, {home.settings.host}."
    yield f"Archive: {home.archive}"


def say_no_history(home: Home) -> None:
    found = home.journal.tally["transcripts found"]
    among = f" in {plural(found, 'transcript')}" if found else ""
    say(f"No session was found{among}. Looked in:")
    for folder in [*transcript_folders(home.settings), home.archive / "sessions"]:
        say(f"  {folder}{'' if folder.is_dir() else ' (does not exist)'}")
    say("To see it work on a made-up history, run `make demo` or `learnings demo`.")


def report_plan(home: Home, found: DryRun) -> None:
    tally, periods = home.journal.tally, found.periods
    say(
        f"Dry run: nothing was changed. {plural(tally['transcripts read'], 'transcript')} to read, "
        f"and {plural(found.session_count, 'session')} to summarize with the {home.settings.analyst} analyst."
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
    _say_cost(home, found)
    finish(home)


def _say_cost(home: Home, found: DryRun) -> None:
    def told(parts: list[Estimate]) -> str:
        sent, received = sum(part.input_tokens for part in parts), sum(part.output_tokens for part in parts)
        calls = plural(sum(part.call_count for part in parts), "call")
        return f"{calls}, {sent:,} tokens in and {received:,} out, {dollars(sum(p.cost_usd for p in parts))}"

    say(f"Estimate: {told(found.estimates)}.")
    for estimate in found.estimates:
        say(f"  {estimate.judgement} ({estimate.model}): {told([estimate])}")
    if cost := sum(estimate.cost_usd for estimate in found.estimates):
        budget = home.settings.daily_budget_usd
        left = max(0, budget - found.spent_today_usd)
        days = (
            f" It would take about {plural(1 + math.ceil((cost - left) / budget), 'day')}." if budget else ""
        )
        say(f"Today's budget has {dollars(left)} of {dollars(budget)} left.{days if cost > left else ''}")
