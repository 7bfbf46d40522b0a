"""The archive as a repository, and the database as its projection."""

import os
import stat
import subprocess
import sys

import pytest

from learnings_assets.analysts.offline.analyst import OfflineAnalyst
from learnings_assets.services.setup import rebuild
from tests.world import git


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
    empty = {"faults", "calls", "rejections", "changes", "commits", "edits", "releases"}
    assert {view for view, rows in tables.items() if not rows} == empty
    for database in world.home_folder.glob("*.duckdb"):
        content = database.read_bytes()
        database.unlink()
        if harm != "deleted":
            database.write_bytes(content[:20_000] if harm == "truncated" else b"x" * 50_000)

    world.parts["analyst"] = Absent()
    report = world.night()
    assert ("is damaged" in str(report.warnings)) == (harm != "deleted")
    assert world.tables() == tables
    rebuild(world.home())
    assert (world.tables(), world.head(), git(world.archive, "status", "--porcelain")) == (tables, head, "")


def test_the_home_is_private_and_commits_ignore_the_users_git_settings(world, user, remote, monkeypatch):
    (user / "ignore").write_text("*.jsonl\n")
    git(world.folder, "init", "-q")
    (user / ".gitconfig").write_text(
        f"[commit]\ngpgsign = true\ncleanup = nonsense\n[core]\nexcludesFile = {user}/ignore\n"
        "autocrlf = true\n"
        "[push]\ngpgSign = true\n[log]\nshowSignature = true\n[status]\nshowUntrackedFiles = no\n"
        "[init]\ndefaultRefFormat = reftable\ndefaultObjectFormat = sha256\n"
    )
    monkeypatch.setenv("GIT_DEFAULT_HASH", "sha256")
    history(world)
    (repository := world.home().repository).create()
    repository.connect(str(remote))
    world.night()
    assert (len(world.head()), git(remote, "rev-parse", "main")) == (40, world.head())
    world.put("new.md", "")
    assert not repository.is_clean
    assert stat.S_IMODE(world.home_folder.stat().st_mode) == 0o700
    assert "verdicts.jsonl" in git(world.archive, "ls-files")
    assert git(world.folder, "ls-files") == ""


def test_a_git_that_is_too_old_gets_one_line(world, user):
    (user / "git").write_text("#!/bin/sh\necho git version 2.30.2\n")
    (user / "git").chmod(0o755)
    done = world.cli("catch-up", status=1, PATH=f"{user}:{os.environ['PATH']}")
    assert done.stderr == "Error: git 2.31 or later is needed, and this is 2.30. Upgrade git and run again.\n"


def test_a_torn_ledger_line_is_named_and_costs_nothing_else(world):
    history(world)
    world.night()
    (file,) = world.archive.glob("ledger/*/*/*-verdicts.jsonl")
    file.write_bytes(file.read_bytes()[:-20])
    git(world.archive, "commit", "--quiet", "--all", "--message=Torn")  # or git would mend it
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


def test_no_connection_is_held_across_a_model_call(world, monkeypatch):
    monkeypatch.setenv("LEARNINGS_PARALLEL_CALLS", "1")  # or the probes would lock each other out
    history(world)
    analyst = world.parts["analyst"] = Slow(world.home().paths.database)
    world.night()
    assert analyst.statuses == [0, 0]


def test_a_reader_is_not_held_up_by_a_writer(world):
    history(world)
    world.night()
    home = world.home()
    with home.writing(), home.database.tables():
        assert world.json("sql", "select count(*) as n from sessions") == [{"n": 2}]
