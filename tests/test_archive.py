"""The archive as a repository, and the database as its projection."""

import stat
import subprocess
import sys

import pytest

from learnings_assets.analysts.offline.analyst import OfflineAnalyst
from learnings_assets.domain.errors import LearningsError
from learnings_assets.pipeline.setup import initialize, rebuild
from tests.world import World, git


def history(world):
    for session_id, cwd in (("s1", "/code/a"), ("s2", "/code/b")):
        world.stated(session_id, "03-08", cwd, problems=["Uploads stall at the last part (unresolved)"])


class Absent:
    name, model = "offline", None


@pytest.mark.parametrize("harm", ["deleted", "truncated", "overwritten"])
def test_a_rebuild_gives_the_same_rows_without_an_analyst_or_a_commit(world, harm):
    history(world)
    world.night()
    tables, head = world.tables(), world.head()
    assert all(rows for view, rows in tables.items() if view not in ("faults", "calls", "rejections"))
    for database in world.home_folder.glob("*.duckdb"):
        content = database.read_bytes()
        database.unlink()
        if harm != "deleted":
            database.write_bytes(content[:20_000] if harm == "truncated" else b"x" * 50_000)

    world.parts["analyst"] = Absent()
    journal = world.night()
    assert ("is damaged" in str(journal.warnings)) == (harm != "deleted")
    assert world.tables() == tables
    rebuild(world.home())
    assert (world.tables(), world.head(), git(world.archive, "status", "--porcelain")) == (tables, head, "")


def test_the_home_is_private_and_commits_ignore_the_users_git_settings(world, user):
    (user / "ignore").write_text("*.jsonl\n")
    (user / ".gitconfig").write_text(f"[commit]\ngpgsign = true\n[core]\nexcludesFile = {user}/ignore\n")
    git(world.folder, "init", "-q")
    history(world)
    world.night()
    assert stat.S_IMODE(world.home_folder.stat().st_mode) == 0o700
    assert "verdicts.jsonl" in git(world.archive, "ls-files")
    assert git(world.folder, "ls-files") == ""


def test_a_torn_ledger_line_is_named_and_costs_nothing_else(world):
    history(world)
    world.night()
    (file,) = world.archive.glob("ledger/*/*/*-verdicts.jsonl")
    file.write_bytes(file.read_bytes()[:-20])
    world.night()
    assert world.column("select count(*) from items where verdict is null") == [0]
    assert world.column("select message from faults") == ["1 line cannot be read, the first at line 2"]
    assert len(world.rows("from tickets where type = 'bug'")) == 2


class Slow(OfflineAnalyst):
    """Stands for a model: while it thinks, another process must be able to open the database."""

    model = "a model"

    def __init__(self, database):
        self.database, self.statuses = database, []

    def triage(self, new, known):
        opening = f"import duckdb; duckdb.connect({str(self.database)!r})"
        self.statuses.append(subprocess.run([sys.executable, "-c", opening]).returncode)
        return OfflineAnalyst.triage(new, known)


def test_no_connection_is_held_across_a_model_call(world):
    history(world)
    analyst = world.parts["analyst"] = Slow(world.home().database)
    world.night()
    assert analyst.statuses == [0, 0]


def test_a_reader_is_not_held_up_by_a_writer(world):
    history(world)
    world.night()
    home = world.home()
    with home.writing(), home.tables():
        assert world.json("sql", "select count(*) as n from sessions") == [{"n": 2}]


@pytest.fixture
def remote(world):
    git(world.folder, "init", "-q", "--bare", "remote.git")
    return world.folder / "remote.git"


def test_a_second_machine_joins_and_captures_and_the_host_files(world, remote, monkeypatch):
    initialize(world.home(), str(remote), {"machine": "desk", "timezone": "Asia/Tokyo"})
    laptop = World(world.folder / "laptop")
    laptop.stated("s1", "03-08 20:00", problems=["Uploads stall at the last part (unresolved)"])
    with monkeypatch.context() as patch:
        patch.setenv("CLAUDE_CONFIG_DIR", str(laptop.claude))
        assert not initialize(laptop.home(), str(remote), {"machine": "laptop"}).settings.is_host
        laptop.night()
    assert laptop.rows("from tickets") == laptop.rows("from rollups") == []

    world.night()
    assert world.rows("select machine, day::text from sessions") == [("laptop", "2026-03-09")]
    assert world.column("select state from tickets") == ["filed"]
    assert git(remote, "rev-parse", "main") == world.head()


def test_an_unreachable_remote_keeps_the_commit_for_next_time(world, remote):
    initialize(world.home(), str(remote), {})
    history(world)
    away = remote.rename(world.folder / "away")
    (failure,) = world.night(may_fail=True).failures
    assert "push" in failure
    head = world.head()
    away.rename(remote)
    world.night()
    assert git(remote, "rev-parse", "main") == head


def test_a_remote_with_another_archive_is_refused(world, remote):
    initialize(World(world.folder / "other").home(), str(remote), {"machine": "other"})
    world.night()
    with pytest.raises(LearningsError, match="another archive"):
        initialize(world.home(), str(remote), {})
    assert git(world.archive, "remote") == ""
