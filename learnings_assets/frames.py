"""The views as pandas DataFrames, for notebooks."""

import pandas as pd

from learnings_assets.home.home import open_home


def query(sql: str) -> pd.DataFrame:
    """Runs a query on the snapshot of the home that the environment names, as `learnings sql` does.

    It neither waits for a run nor holds one up. A mistake raises a `LearningsError` that names its cause.
    """
    with open_home().published() as tables:
        return tables.ask_frame(sql)
