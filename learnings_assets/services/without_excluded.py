"""Reads the snapshot without the sessions that were captured before an `exclude` rule covered them."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from shutil import copyfile
from tempfile import TemporaryDirectory

from learnings_assets.home.home import Home
from learnings_assets.pipeline.sessions.exclusion import Exclusion
from learnings_assets.warehouse.database import Warehouse


@contextmanager
def without_excluded(home: Home) -> Iterator[tuple[Warehouse, set[date]]]:
    """Yield the tables, and the days whose rollups may tell of what was taken out.

    Rows are deleted from a scratch copy, so that every view and count agrees without knowing of the rules.
    """
    with home.published() as tables:
        exclusion = Exclusion(home.settings, tables)
        if not exclusion.rules:
            yield tables, set()
            return
        projects = sorted(exclusion.projects(tables.column("transcripts/select_projects")))
    with home.digests.open() as digests:
        session_ids = [digest.session_id for digest in digests.all() if exclusion.covers(digest.place)]
    with (
        TemporaryDirectory(prefix="learnings-") as folder,
        Warehouse(copyfile(home.paths.snapshot, Path(folder, "copy.duckdb"))) as tables,
    ):
        tables.frame("report/create_excluded", session_ids=session_ids, projects=projects)
        yield tables, set(tables.frame("report/delete_excluded")["day"])
