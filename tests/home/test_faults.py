"""Each fault gets one plain line and loses nothing, and the next run recovers."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from learnings_assets.defs.instance import open_instance
from learnings_assets.domain.errors import StopError
from learnings_assets.pipeline.patterns.find import find_patterns
from learnings_assets.services import review
from learnings_assets.services.catch_up import WORKER_FAULT, QueuedSession, capture_handed, catch_up
from tests.forks import FORKS
from tests.services.test_machines import BUG, machine
from tests.services.test_review import decide
from tests.world import at, days_ago, git, until

COUNTS = (
    "select (select count(*) from sessions), (select count(*) from tickets), (select count(*) from faults)"
)


@pytest.fixture(autouse=True)
def _without_embeddings(monkeypatch):
    """They would add a warning of their own."""
    monkeypatch.setattr("learnings_assets.embeddings.find_spec", lambda name: None)


def tree(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.second_tier
def test_a_disk_that_fills_up_at_any_step_and_then_a_truncated_run_history(world):
    world.stated("s1", "2025-03-02", **BUG)
    world.now = at("2025-03-03")
    for command, step, room in [
        ("catch-up", "git init", 0),
        ("catch-up", "DuckDB commit", 100),
        ("catch-up", "open /digests", 100),
        ("catch-up", "namings", 50),
        ("catch-up", "git add", 20),
        ("run", "CREATE TABLE runs", 100),
        ("run", "verdicts", 50),
    ]:
        done = FORKS.run(world, command, full_from=step, room=room)
        assert (done.status, len(done.said)) == (1, 1), (step, done.said)
        assert "disk is full" in done.said[0], step
    for database in (world.home_folder / "dagster").rglob("*.db"):
        os.truncate(database, 5000)
    done = FORKS.run(world, "run")
    assert (done.status, ["run history was begun anew" in line for line in done.said]) == (0, [True])
    assert (world.rows(COUNTS), len(world.files("tickets/*/*"))) == ([(1, 1, 0)], 1)
    assert git(world.archive, "status", "--porcelain") == ""


@pytest.mark.skipif(os.geteuid() == 0 and sys.platform != "linux", reason="root writes anywhere")
@pytest.mark.second_tier
def test_a_read_only_archive(world):
    catch_up(world.home())
    world.chat("s1", "03-09")
    subprocess.run(["chmod", "-R", "a-w", world.archive], check=True)
    done, read = (FORKS.run(world, name, obeys_permissions=True) for name in ("run", "status"))
    subprocess.run(["chmod", "-R", "u+w", world.archive], check=True)
    assert done.said == [f"Error: {world.archive} is read-only. Make it writable and run again."]
    assert (done.status, read.status) == (1, 0)
    catch_up(world.home())
    assert world.rows(COUNTS) == [(1, 0, 0)]


def test_a_withheld_file_that_a_killed_run_staged_is_not_committed(world):
    catch_up(world.home())
    world.put("sessions/app/broken.md", "Not a summary")
    git(world.archive, "add", "--all")
    catch_up(world.home())
    assert "broken" not in git(world.archive, "ls-tree", "-r", "HEAD")


def test_a_kill_between_a_patterns_file_and_its_sightings_loses_none(world, monkeypatch):
    for session_id, day in (("s1", "03-08"), ("s2", "03-09")):
        world.stated(session_id, day, discoveries=["The staging proxy drops idle connections"])
    home, days = world.home(), {at("03-08").date(), at("03-09").date()}
    catch_up(home)
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(home.ledger, "record", lambda entries: sys.exit())
        find_patterns(home, days)
    find_patterns(home, days)
    assert world.column("select noticed_on::text from pattern_evidence") == ["2026-03-09"] * 2


@pytest.mark.second_tier
def test_a_clock_that_is_set_back(world):
    world.stated("s1", "03-02", problems=["Search feels slow"])
    world.night("03-10")
    decide(world, "dismiss", "Search")
    sealed = world.files("rollups/daily/*")
    world.stated("s2", "03-09", **BUG)
    (warning,) = world.night("03-05").warnings
    assert "The clock is earlier" in warning
    (ticket,) = world.column("select ticket_id from tickets")
    review.decide(world.home(), [ticket], "accept")  # the later decision, though its clock says otherwise
    assert world.night().warnings == []
    assert world.rows("select state from tickets") == [("filed",)]
    world.night("03-10")
    assert (world.rows(COUNTS), len(world.files("tickets/*/*"))) == ([(2, 2, 0)], 2)
    assert sealed.items() <= world.files("rollups/daily/*").items()


def test_a_database_that_has_lost_its_end_is_reported_and_rebuilt(world):
    world.chat("s1", "03-09")
    catch_up(world.home())
    tables = world.tables()
    for database in world.home_folder.glob("*.duckdb"):
        os.truncate(database, database.stat().st_size - 5000)
    catch_up(home := world.home())
    assert (["is damaged" in line for line in home.report.warnings], world.tables()) == ([True], tables)


UI_BACKFILL = """
import sys
import dagster as dg
from learnings_assets.definitions import defs

print(flush=True)
sys.stdin.readline()
days = {f"dagster/asset_partition_range_{end}": sys.argv[1] for end in ("start", "end")}
with dg.DagsterInstance.get() as instance:
    chosen = [dg.AssetKey(name) for name in ("sessions", "items", "patterns")]
    job = defs().resolve_implicit_global_asset_job_def()
    job.execute_in_process(instance=instance, tags=days, asset_selection=chosen)
"""


@pytest.mark.second_tier
def test_twenty_hooks_two_runs_a_backfill_and_a_reader_at_once(world):
    world.now = days_ago(0)
    world.stated("first", world.now, **BUG)
    catch_up(home := world.home())
    scripts = [world.chat(f"s{number}", world.now) for number in range(20)]
    with home.lock.held():
        open_instance(home.paths, home.report).dispose()
    quiet = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    backfill = subprocess.Popen(
        [sys.executable, "-c", UI_BACKFILL, str(world.now.date())],
        stdin=subprocess.PIPE,
        env=os.environ | {"DAGSTER_HOME": str(world.home_folder / "dagster")},
        **quiet,
    )
    backfill.stdout.readline()
    with ThreadPoolExecutor(23) as pool:
        runs = [pool.submit(FORKS.run, world, "run"), pool.submit(world.night, is_recorded=True)]
        until(lambda: (world.home_folder / "being-written").exists() or runs[0].done(), "a run to begin")
        backfilled = pool.submit(backfill.communicate, "\n")
        hooks = [pool.submit(world.hook, "SessionEnd", script, waits=False) for script in scripts]
        seen = [world.column("select count(*) from sessions")[0]]
        while wait(runs, 1).not_done:
            seen += world.column("select count(*) from sessions")
    world.settle()
    assert [hook.result() for hook in hooks] == [""] * 20 and seen == sorted(seen)
    assert (runs[0].result().status, runs[1].result().failures) == (0, [])
    assert backfill.returncode == 0, backfilled.result()[1]
    assert (world.rows(COUNTS), len(world.files("tickets/*/*"))) == ([(21, 1, 0)], 1)
    assert b"".join(world.files("ledger/*/*/*-verdicts.jsonl").values()).count(b"\n") == 1
    assert not (world.home_folder / WORKER_FAULT).exists()
    assert git(world.archive, "status", "--porcelain") == ""


def upgrade(archive):
    file = archive / "learnings.toml"
    file.write_text(file.read_text().replace("format = 1", "format = 2\nnew_setting = true"))
    git(archive, "commit", "-qam", "Upgrade")


def test_an_archive_of_a_newer_format_is_refused_untouched(world):
    catch_up(world.home())
    waiting, script = world.home(), world.chat("s1", "03-09")
    upgrade(world.archive)
    before = tree(world.archive)
    with pytest.raises(StopError, match="has format 2"):
        catch_up(waiting)
    for command in ("run", "init", "rebuild"):
        done = FORKS.run(world, command)
        assert (done.status, ["has format 2" in line for line in done.said]) == (1, [True])
    world.hook("SessionEnd", script)
    assert "has format 2" in (world.home_folder / WORKER_FAULT).read_text()
    assert tree(world.archive) == before


def test_a_newer_format_is_neither_pulled_nor_joined_nor_pushed_to(tmp_path, remote):
    desk, alone = machine(tmp_path, remote, "desk"), machine(tmp_path, None, "alone")
    git(tmp_path, "clone", "-q", remote, "newer")
    upgrade(tmp_path / "newer")
    git(tmp_path / "newer", "push", "-q")
    before, script = tree(remote), desk.stated("s1", "2025-03-09", **BUG)
    desk.now = at("2025-03-10")
    for world, *command in ((desk, "run"), (desk, "catch-up"), (alone, "init", "--remote", str(remote))):
        head, done = world.head(), FORKS.run(world, *command)
        assert (done.status, ["has format 2" in line for line in done.said]) == (1, [True])
        assert (world.head(), git(world.archive, "status", "--porcelain")) == (head, "")
    assert git(alone.archive, "remote") == ""
    with pytest.raises(StopError, match="has format 2"):  # a worker captures first, and learns by pushing
        capture_handed(desk.home(), [QueuedSession("s1", script.path, True)])
    assert (tree(remote), desk.rows(COUNTS)) == (before, [(1, 0, 0)])
