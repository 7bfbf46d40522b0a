"""DataFrames for notebooks, and which commands pay for importing pandas."""

import os
import subprocess
import sys
from datetime import date

import pandas as pd
import pytest

from learnings_assets.domain.errors import LearningsError
from learnings_assets.frames import query
from tests.test_docs import examples


@pytest.fixture
def built(world):
    world.chat("s1", "03-02").shell("ls").save()
    world.chat("s2", "03-09").shell("ls").shell("pwd").save()
    world.night()
    return world


def test_the_documented_example_runs_while_another_process_holds_the_lock(built):
    (example,) = examples("tables", "python")
    with built.home().lock.held():
        printed = subprocess.check_output([sys.executable, "-c", example], text=True, timeout=60)
    assert printed.split() == ["project", "app", "day", "2026-03-08", "1", "2026-03-15", "2"]


def test_days_are_timestamps_in_a_notebook_and_dates_in_the_program(built):
    assert query("select max(day) as day from sessions")["day"].tolist() == [pd.Timestamp("2026-03-09")]
    with built.home().published() as tables:
        activity = tables.frame("report/select_daily_activity", first=date(2026, 3, 9), last=date.max)
    assert set(activity["day"]) == {date(2026, 3, 9)} and activity["amount"].sum() == pytest.approx(2)


def test_a_mistake_gets_the_message_of_learnings_sql(built):
    for wrong in ("", "selec 1", "from nowhere", "delete from raw.sessions"):
        with pytest.raises(LearningsError) as raised:
            query(wrong)
        assert str(raised.value) in " ".join(built.cli("sql", wrong, status=2).stderr.split())
    assert len(query("from sessions")) == 2


def test_an_empty_home_is_named_and_not_created(world):
    with pytest.raises(LearningsError, match="Start with `learnings run`"):
        query("from sessions")
    assert not world.home_folder.exists()


def test_commands_that_make_no_frame_do_not_import_pandas(built):
    environment = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    for arguments in (["status"], ["sql", "from sessions"], ["show", "s1"]):
        done = subprocess.run(["learnings", *arguments], capture_output=True, env=environment, check=True)
        assert b"duckdb" in done.stderr and b"pandas" not in done.stderr, arguments
