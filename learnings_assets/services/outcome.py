"""Words the end of a run: what is new, what needs a look, and where. A command and the UI show the same."""

from collections.abc import Iterator
from dataclasses import dataclass

from learnings_assets.domain.text.strings import dollars, plural, shortlist
from learnings_assets.home.home import Home
from learnings_assets.home.receipt import installed_claude_folders
from learnings_assets.home.run_report import RunReport, notices
from learnings_assets.pipeline import audit
from learnings_assets.pipeline.memory.changes import LAST_CHANGES, take_changes
from learnings_assets.transcripts.discovery import transcript_folders
from learnings_assets.warehouse.database import Row, Warehouse


@dataclass(frozen=True)
class Outcome:
    lines: list[str]
    notices: list[str]  # warnings, delays and errors
    failures: list[str]


def outcome_of(home: Home, tables: Warehouse) -> Outcome:
    """Return what there is to tell of the run so far."""
    report, totals = home.report, tables.rows("status/count_everything")[0]
    has_history = totals["sessions"] or report.failures or audit.pending_sessions(home, tables)
    lines = _what_is_new(home, tables, totals) if has_history else _where_it_looked(home)
    return Outcome(list(lines), notices(report, tables.rows("warehouse/select_faults")), report.failures)


def _what_is_new(home: Home, tables: Warehouse, totals: Row) -> Iterator[str]:
    report, settings = home.report, home.settings
    news = _news(report)
    is_first = report.is_first and settings.is_host and bool(totals["rollups"])
    yield f"{news}." if news else "Nothing new."
    if captured := len(report.triaged - report.summarized):
        yield f"Skipped summarizing {plural(captured, 'session')} that had been captured already."
    highlights = [line for line in report.highlights if not is_first or line.startswith(("Ticket", "Note"))]
    for line in shortlist(sorted(highlights, key=lambda line: not line.startswith("Ticket")), "."):
        yield f"  {line}"
    report.memory_changes += take_changes(home.paths)
    if (changes := report.memory_changes) and not is_first:
        yield "\n  ".join(["Memory:", *shortlist(changes, f", in {home.paths.folder / LAST_CHANGES}.")])
    for name, noun, text in (
        ("tickets_in_review", "possible ticket", "in review: `learnings review`"),
        ("tickets_waiting", "ticket", "waiting: `learnings status` says why"),
        ("unactioned_patterns", "pattern", "not acted on: `learnings patterns`"),
    ):
        if news and totals[name]:
            yield f"{plural(totals[name], noun)} {text}."
    if news and (
        spent := tables.rows("calls/select_spending", machine=settings.machine, since=home.clock.today)
    ):
        today = dollars(sum(row["cost_usd"] for row in spent))
        yield f"Spent today: {today} of {dollars(settings.daily_budget_usd)}."
    if late := len(audit.late_periods(tables)):
        yield f"{plural(late, 'sealed rollup')} with late data: `learnings restate --late` takes it in."
    if not settings.is_host:
        yield f"Items, tickets and rollups are left to the nightly host, {settings.host}."
    yield f"Archive: {home.paths.archive}"
    if news and (latest := tables.column("status/select_latest_week")):
        yield f"Read `learnings show {latest[0]}`, or see it all with `learnings report --open`."
    if is_first:
        from learnings_assets.services.welcome import welcome  # which loads the analysts

        yield from welcome(home, tables, totals)


def _news(report: RunReport) -> str:
    tally, written = report.tally, report.tally["rollups written"]
    done = [
        (len(report.summarized), f"{plural(len(report.summarized), 'session')} summarized"),
        (tally["new items"], plural(tally["new items"], "new item")),
        (tally["tickets filed"], f"{plural(tally['tickets filed'], 'ticket')} filed"),
        (tally["notes added"], f"{plural(tally['notes added'], 'note')} added"),
        (tally["loose ends closed"], f"{plural(tally['loose ends closed'], 'loose end')} closed by commits"),
        (
            tally["stale candidates"],
            f"{plural(tally['stale candidates'], 'stale candidate')} taken out of review",
        ),
        (written, f"{plural(written, 'rollup')} written ({tally['rollups sealed']} sealed)"),
    ]
    return ", ".join(text for count, text in done if count)


def _where_it_looked(home: Home) -> Iterator[str]:
    found = home.report.tally["transcripts found"]
    among = f" in {plural(found, 'transcript')}" if found else ""
    yield f"No session was found{among}. Looked in:"
    for folder in [
        *transcript_folders(home.settings, installed_claude_folders(home.paths)),
        home.paths.archive / "sessions",
    ]:
        yield f"  {folder}{'' if folder.exists() else ' (does not exist)'}"
    yield "To see it work on a made-up history, run `learnings demo`, or in a clone `make demo`."
