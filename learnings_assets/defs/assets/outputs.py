"""The assets that take what was learned outside: to trackers, to later sessions and to the remote."""

import dagster as dg
import pandas as pd

from learnings_assets.defs.assets.declare import asset
from learnings_assets.defs.assets.step import Events, Step
from learnings_assets.defs.plots import spending_plot
from learnings_assets.defs.previews import PREVIEW_ROWS, more, preview, text
from learnings_assets.defs.resources import HomeResource
from learnings_assets.pipeline.memory.folders import memory_sizes

_QUOTES_A_TICKET = 3


@asset(kinds={"duckdb", "markdown"}, prompts=("match",))
def tickets(context: dg.AssetExecutionContext, home: HomeResource) -> Events:
    """One row per ticket: filed, in review, waiting or dismissed. The only asset that touches a tracker."""
    with home.open() as opened:
        step = Step(context, opened)
        step.build()
        with opened.database.tables() as tables:
            frame = tables.frame("tickets/preview_tickets", most=PREVIEW_ROWS, most_quotes=_QUOTES_A_TICKET)
            counts = tables.rows("tickets/count_tickets")[0]
        yield from step.finish({**counts, "preview": _paths_to_transcripts(frame, sum(counts.values()))})


def _paths_to_transcripts(frame: pd.DataFrame, ticket_count: int) -> dg.MetadataValue[str]:
    """Return each ticket with the way from it to its quoted lines. A table of that would be too wide."""
    lines = []
    for ticket_id, rows in frame.fillna({"pattern_id": ""}).groupby("ticket_id", sort=False):
        ticket = rows.iloc[0]
        about = text(f"{ticket_id}: {ticket['type']}, {ticket['project']}, {ticket['state']}")
        lines.append(f"\n**{text(ticket['title'])}**  \n{about}\n")
        for row in rows.dropna(subset="item_id").itertuples():
            way = [row.pattern_id, row.item_id, f"session {row.session_id}", row.lines]
            lines.append(f"- {' → '.join(map(text, filter(None, way)))}\n  > {text(row.quote)}")
    return dg.MetadataValue.md("\n".join(lines).strip() + more(ticket_count) or "None.")


@asset(kinds={"yaml", "sqlite"})
def memory(context: dg.AssetExecutionContext, home: HomeResource) -> Events:
    """One index for each project, with its topic files, and the search index. Hooks read nothing else."""
    with home.open() as opened:
        step = Step(context, opened)
        step.build()
        with opened.database.tables() as tables:
            rows = memory_sizes(opened.paths, tables)
        entries = sum(row["entries"] for row in rows)
        yield from step.finish({"entries": entries, "preview": preview(pd.DataFrame(rows))})


@asset(kinds={"git"})
def published(context: dg.AssetExecutionContext, home: HomeResource) -> Events:
    """The archive, committed and pushed. A night does this last, also after a step has failed."""
    with home.open() as opened:
        step = Step(context, opened)
        commit = step.build() or "Nothing had changed."
        with opened.database.tables() as tables:
            totals = tables.rows("status/count_everything")[0]
            plots = spending_plot(tables, opened.clock.today)
        waiting = {name: totals[name] for name in ("open_items", "tickets_in_review", "unactioned_patterns")}
        frame = pd.DataFrame(totals.items(), columns=["of", "total"])
        yield from step.finish({"commit": commit, **waiting, **plots, "preview": preview(frame)})
