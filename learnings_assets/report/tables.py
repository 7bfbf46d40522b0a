"""Selects and totals the report's tables with pandas, and turns them into rows for the templates."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from learnings_assets.report.charts import Row


@dataclass(frozen=True)
class Tables:
    """The report's tables as they were queried. The properties are what the page derives from them."""

    loose_ends: pd.DataFrame
    rollups: pd.DataFrame  # each with its file's `body`, unless that `is_withheld`
    activity: pd.DataFrame
    patterns: pd.DataFrame
    pattern_evidence: pd.DataFrame
    tickets: pd.DataFrame
    ticket_paths: pd.DataFrame
    spending: pd.DataFrame  # by machine
    daily_spending: pd.DataFrame

    @property
    def inbox(self) -> pd.DataFrame:
        return self.tickets[self.tickets["state"] == "review"]

    @property
    def loose_ends_outside_inbox(self) -> pd.DataFrame:
        return self.loose_ends[self.loose_ends["ticket_in_review"].isna()]

    @property
    def unactioned_patterns(self) -> pd.DataFrame:
        return self.patterns[self.patterns["needs_a_person"]]

    @property
    def dated_pattern_evidence(self) -> pd.DataFrame:
        return self.pattern_evidence.dropna(subset="day")

    @property
    def waiting_ticket_count(self) -> int:
        return int((self.tickets["state"] == "waiting").sum())

    @property
    def late_rollup_count(self) -> int:
        return int(self.rollups["is_late"].sum())

    @property
    def activity_by_project(self) -> list[tuple[Any, pd.DataFrame]]:
        """Each project with its rows, the busiest first."""
        return list(self.activity.groupby("project", sort=False))

    @property
    def total_spending(self) -> Row:
        return {str(name): column.sum() for name, column in self.spending.select_dtypes("number").items()}


def records(table: pd.DataFrame) -> list[Row]:
    """A table's rows, with None for a missing value: a template would take NaN and NaT for true."""
    names = list(map(str, table))
    rows = table.astype(object).where(table.notna(), None).to_numpy().tolist()
    return [dict(zip(names, row, strict=True)) for row in rows]


def records_by(table: pd.DataFrame, column: str) -> dict[Any, list[Row]]:
    """A table's rows for each value of `column`. Those that have no value there are left out."""
    rows = records(table)  # once, since converting thousands of groups one by one takes seconds
    return {value: [rows[n] for n in places] for value, places in table.groupby(column).indices.items()}
