"""The product works when it is installed outside the checkout, with no development dependency."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.conftest import AMBIENT, ROOT
from tests.world import days_ago, git

pytestmark = pytest.mark.second_tier


def call(*command):
    """With the real HOME, where pip finds its index and its cache."""
    subprocess.run(command, check=True, env=os.environ | {"HOME": AMBIENT["HOME"]})


def test_from_a_wheel_and_from_a_git_url(world, monkeypatch):
    source, programs = world.folder / "source", world.folder / "venv/bin"
    for name in git(ROOT, "ls-files", "--cached", "--others", "--exclude-standard").splitlines():
        if (ROOT / name).is_file():
            (source / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, source / name)
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "Copy"]):
        git(source, *arguments)
    call(sys.executable, "-m", "build", "--outdir", world.folder / "dist", source)
    call(sys.executable, "-m", "venv", programs.parent)
    monkeypatch.setenv("PATH", f"{programs}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.chdir(world.folder)
    pip = [programs / "pip", "install", "--quiet", "--no-compile"]

    call(*pip, "-c", source / "requirements.txt", *(world.folder / "dist").glob("*.whl"))
    assert shutil.which("learnings") == str(programs / "learnings")
    assert "Ticket " in world.cli("demo", "--home", world.folder / "demo").stdout
    world.cli("report", LEARNINGS_HOME=str(world.folder / "demo"))
    assert "<svg" in (world.folder / "demo/report.html").read_text("utf-8")

    call(*pip, "--force-reinstall", "--no-deps", f"git+{source.as_uri()}")
    shutil.rmtree(source)
    world.stated("s1", days_ago(1), problems=["Uploads stall at the last part (unresolved)"])
    assert "1 ticket filed" in world.cli("run").stdout


def test_every_view_of_the_snapshot_opens_in_duckdb_1(world):
    call(sys.executable, "-m", "pip", "install", "--quiet", "--target", world.folder / "old", "duckdb==1.4.1")
    world.stated("s1", days_ago(1), problems=["Uploads stall at the last part (unresolved)"])
    world.night()
    script = (
        "import duckdb, sys; snapshot = duckdb.connect(sys.argv[1], read_only=True); "
        "print(duckdb.__version__, *(snapshot.sql(f'select count(v) from {v} v').fetchone()[0] "
        "for v in sys.argv[2:]))"
    )
    tables = world.tables()
    command = [sys.executable, "-c", script, world.home_folder / "snapshot.duckdb", *tables]
    printed = subprocess.check_output(command, text=True, env={"PYTHONPATH": world.folder / "old"})
    assert printed.split() == ["1.4.1", *(str(len(rows)) for rows in tables.values())]
