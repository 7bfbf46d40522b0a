"""What the UI shows of an asset: its columns, its counts and a preview."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from functools import cache
from typing import Any

import dagster as dg

from learnings_assets.defs.partitions import key_of
from learnings_assets.defs.plots import Plots, activity_plot
from learnings_assets.domain.periods import Period
from learnings_assets.domain.text.markdown import inert
from learnings_assets.domain.text.strings import one_line
from learnings_assets.files import decode
from learnings_assets.home.home import Home
from learnings_assets.pipeline.rollups.inputs import PeriodState, period_states
from learnings_assets.warehouse.columns import public_views
from learnings_assets.warehouse.database import Row

UNDER_LOCK = {"learnings/under_lock": "true"}  # the tag of a run that the nightly started
PREVIEW_ROWS = 20
_views = cache(public_views)


def table_metadata(view: str) -> dict[str, Any]:
    columns = [dg.TableColumn(column.name, column.type, column.description) for column in _views()[view]]
    return {"dagster/table_name": view, "dagster/column_schema": dg.TableSchema(columns)}


def preview(rows: Sequence[Row]) -> dg.MetadataValue[str]:
    def line(cells: Sequence[object]) -> str:
        texts = (
            inert(one_line("" if cell is None else str(cell), 200)).replace("|", "\\|") for cell in cells
        )
        return f"| {' | '.join(texts)} |"

    if not rows:
        return dg.MetadataValue.md("None.")
    lines = [line(list(rows[0])), line(["---"] * len(rows[0]))]
    lines += [line(list(row.values())) for row in rows[:PREVIEW_ROWS]]
    more = [f"\nAnd {len(rows) - PREVIEW_ROWS:,} more."] if len(rows) > PREVIEW_ROWS else []
    return dg.MetadataValue.md("\n".join(lines + more))


@contextmanager
def logged(context: dg.AssetExecutionContext, home: Home) -> Iterator[None]:
    """Holds the lock for a step, and copies what the step had to report into Dagster's log."""
    journal = home.journal
    warning_count, failure_count = len(journal.warnings), len(journal.failures)
    with home.writing():
        yield
    for warning in journal.warnings[warning_count:]:
        context.log.warning(warning)
    for failure in journal.failures[failure_count:]:
        context.log.error(failure)
    for delay in journal.delays:
        context.log.info(delay)
    # The nightly goes on to its later steps, and fails at its end. A run from the UI has no such end.
    if journal.failures[failure_count:] and not UNDER_LOCK.keys() & context.run.tags.keys():
        raise dg.Failure(journal.failures[-1])


def describe_days(
    context: dg.AssetExecutionContext,
    home: Home,
    statement: str,
    days: list[date],
    plots: Plots | None = None,
) -> None:
    """`plots` go with the last day."""
    by_day = defaultdict(list)
    with home.tables() as tables:
        for row in tables.rows(statement, first=min(days), last=max(days)):
            by_day[row.pop("day")].append(row)
    for day in days:
        metadata = {"dagster/partition_row_count": len(by_day[day]), "preview": preview(by_day[day])}
        metadata |= (plots or {}) if day == max(days) else {}
        context.add_asset_metadata(metadata, partition_key=day.isoformat())


def describe_rollups(
    context: dg.AssetExecutionContext, home: Home, periods: list[Period], built: set[Period]
) -> None:
    with home.tables() as tables:
        states = period_states(tables)
    for period in periods:
        state = states.get(period)
        outcome = _outcome(state, period in built)
        metadata: dict[str, Any] = {"period": period.name, "outcome": outcome}
        if state and state.path:
            body = decode((home.archive / state.path).read_bytes()).partition("\n---\n")[2]
            metadata |= {
                "revision": state.revision,
                "session_count": state.counts.session_count,
                "item_count": state.counts.item_count,
                "tool_call_count": state.counts.tool_call_count,
                "output_tokens": state.counts.output_tokens,
                "path": dg.MetadataValue.path(home.archive / state.path),
                "preview": dg.MetadataValue.md(body),
            }
            if period.level != "daily":
                metadata |= activity_plot(home, period.start, period.end)
        if state and state.is_sealed and period not in built:
            context.log.info(f"{period.name}: {outcome}")
        context.add_asset_metadata(metadata, partition_key=key_of(period))


def _outcome(state: PeriodState | None, was_built: bool) -> str:
    if state is None:
        return "No sessions, so no rollup."
    if not state.is_sealed:
        return "Open: it is rebuilt until its period is complete."
    if was_built:
        return "Built and sealed."
    late = (
        f" It has late data, which `learnings restate {state.period.name}` takes in." if state.is_late else ""
    )
    return f"Already sealed, so nothing was changed.{late}"
