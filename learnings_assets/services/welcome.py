"""Words the end of a first run: what the history holds for its user, and what Claude would add."""

from collections.abc import Iterator

from learnings_assets.domain.periods import DAY
from learnings_assets.domain.text.strings import dollars, one_line, plural
from learnings_assets.home.home import Home
from learnings_assets.services import trial
from learnings_assets.services.standup import work_since
from learnings_assets.warehouse.database import Row, Warehouse

_SHOWN, _WEEK = 5, DAY * 6


def welcome(home: Home, tables: Warehouse, totals: Row) -> Iterator[str]:
    if not totals["last_day"]:
        return
    since = totals["last_day"] - _WEEK
    work = work_since(tables, since, home.clock.today, None)
    patterns = [
        row for row in tables.rows("patterns/select_pattern_list") if row["status"] in ("pattern", "actioned")
    ]

    def named(entry: Row) -> str:
        return f"{entry['project']}: {entry['text']}" if totals["projects"] > 1 else str(entry["text"])

    sections = {
        f"Your last week of work (`learnings standup --since {since}`)": list(map(named, work.done)),
        "Still open": list(map(named, [*work.open[:3], *work.in_progress, *work.open[3:]])),
        "What keeps recurring (`learnings patterns`)": [
            f"{row['title']} ({plural(row['session_count'], 'session')}, {row['pattern_id']})"
            for row in patterns
        ],
    }
    for title, lines in sections.items():
        more = [f"… and {len(lines) - _SHOWN:,} more"] * (len(lines) > _SHOWN)
        yield from ["", f"{title}:"] * bool(lines)
        yield from (f"  {one_line(line, 140)}" for line in [*lines[:_SHOWN], *more])
    if home.settings.analyst == "offline" and (recent := trial.recent_cost(home, tables)):
        first, last, cost = recent
        yield ""
        yield (
            "This was read by rules alone, and nothing has left this machine. Claude would add "
            "causes and reasons,"
        )
        yield "tickets that can be acted on, rollups in prose, and what recurs in other words."
        yield (
            f"For the last two weeks ({first} to {last}) it would cost about {dollars(cost)}, or that "
            f"much of a subscription."
        )
        yield "`learnings trial` shows it on your three latest sessions, and asks before it spends anything."
