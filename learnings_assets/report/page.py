"""Fills the report's templates. Everything is escaped unless it passes through `Markup` here."""

import base64
import hashlib
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from learnings_assets.domain.evaluation import effect_text
from learnings_assets.domain.evaluation.effect import Effect
from learnings_assets.domain.patterns import Outcome
from learnings_assets.domain.periods import Period
from learnings_assets.domain.text import markdown
from learnings_assets.domain.text.strings import dollars, one_line, plural, printable
from learnings_assets.report import calendar, charts
from learnings_assets.report.charts import Row
from learnings_assets.report.tables import Tables, records, records_by
from learnings_assets.report.work import Work

_TITLES = {"daily": "%A, %-d %B %Y", "weekly": "Week %-V of %G", "monthly": "%B %Y", "annual": "%Y"}
_SCRIPTS = ("elements", "data", "lists", "sheets", "routes")  # each uses only those before it
_CODE, _LEAD = re.compile(r"`([^`]+)(?:`|(?<=…)$)"), re.compile(r"^\*\*([^*]+:)\*\*")


@dataclass(frozen=True)
class Report:
    """All that the page shows."""

    made_at: datetime  # in the archive's time zone
    machine: str
    holdout_share: float
    silent_machines: Sequence[Row]
    machine_count: int
    fault_count: int
    broken_seals: Sequence[Row]  # each with its `fault`: edited or deleted
    work: Work
    tables: Tables
    effect: Effect | None  # None until a session has had memory


def render(report: Report) -> str:
    """The report as one HTML page."""
    pages = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters |= {
        "prose": _prose,
        "sections": _sections,
        "short": one_line,
        "plural": plural,
        "dollars": dollars,
        "number": "{:,}".format,
        "day": lambda day: day.strftime("%-d %b" if day.year == report.made_at.year else "%-d %b %Y"),
        "heading": lambda period: period.start.strftime(_TITLES[period.level]),
        "standing": charts.standing_of,
        "outcome": lambda row: Outcome(**row).text,
        "records": records,
        "records_by": records_by,
    }
    today, counts = report.made_at.date(), report.work.session_counts
    rollups = {Period(row["level"], row["period_start"]): row for row in records(report.tables.rollups)}
    broken = {Period(seal["level"], seal["period_start"]): seal for seal in report.broken_seals}
    worked = {held for day in counts for held in (Period("daily", day), *Period("daily", day).wholes())}
    periods = sorted({*rollups, *broken, *worked})
    idle = {period.start: 0 for period in (*rollups, *broken) if period not in worked}
    script = "\n".join((files(__package__) / "script" / f"{name}.js").read_text("utf-8") for name in _SCRIPTS)

    def for_template(chart: Callable[..., str]) -> Callable[..., Markup]:
        return lambda size, span, *data: Markup(chart(charts.Frame(*span, *size), *data))

    pages.globals |= {
        "report": report,
        "tables": report.tables,
        "today": today,
        "work": report.work,
        "broken": broken,
        "rollups": rollups,
        "periods": periods,
        "linked": {period.name for period in periods},
        "months": calendar.months(idle | counts),
        "history": (min(counts, default=today), max(counts, default=today)),
        "data": Markup(report.work.as_json(report.made_at.tzinfo or UTC, records(report.tables.tickets))),
        "script": Markup(script),
        "script_hash": base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        "charts": charts,
        "effect_text": effect_text,
        "activity_chart": for_template(charts.activity_chart),
        "spending_chart": for_template(charts.spending_chart),
        "timeline": for_template(charts.timeline),
    }
    return printable(pages.get_template("report.html").render())


def _prose(text: str | None) -> Markup:
    """Escapes text, and renders its code spans (also one that was cut short) and a leading bold label."""
    return Markup(_CODE.sub(r"<code>\1</code>", _LEAD.sub(r"<b>\1</b>", str(escape(text or "")))))


def _sections(body: str) -> list[tuple[str, list[str], list[str]]]:
    """A rollup's headings, each with its paragraphs and its bullets. The page has its own title and links."""
    return [
        (
            section.name.capitalize(),
            markdown.prose(entry for entry in section.entries if not entry.is_bullet),
            markdown.prose(entry for entry in section.entries if entry.is_bullet),
        )
        for section in markdown.sections(body, ())
        if not any(
            entry.text.startswith(("Part of [", "Made from [", "> Partial")) for entry in section.entries
        )
        and any(entry.text != markdown.NONE for entry in section.entries)
    ]
