"""The docs' commands and queries run as they are written, on the demo's history."""

import os
import pty
import re
import shlex
import shutil
import subprocess

import pytest
import typer

from learnings_assets.cli.main import app
from learnings_assets.demo.history import write_history
from learnings_assets.settings import save_settings
from tests.conftest import ROOT
from tests.test_docs import PAGES, blocks
from tests.world import days_ago, git

# Their servers or programs are set up by other tests: those of the UI, scale, the plugin, tk, the wheel,
# the trial and the benchmarks.
ELSEWHERE = (
    "make ",
    "pip ",
    "pipx ",
    "claude ",
    "learnings scale-worker",
    "learnings ui",
    "LEARNINGS_HOME=/mnt",
    "TICKETS_DIR=",
    ".venv/bin/python benchmarks/replay.py",
    "learnings trial",
)
REMOTE = "git@example.com:me/archive.git"
TUTORIAL = ROOT / "docs/tutorial.md"


@pytest.fixture
def demo(world):
    folders = [str(folder) for folder in write_history(world.folder / "history", world.now)]
    save_settings(world.home_folder / "config.toml", {"transcript_folders": folders})
    world.night()
    return world


def run(block, folder):
    """Whatever asks is answered with a yes."""
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"y\n" * 5)
    with os.fdopen(keyboard), os.fdopen(terminal) as typed:
        done = subprocess.run(["sh", "-exc", block], cwd=folder, stdin=typed, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert not re.search("Nothing (was found|is remembered)|No rows", done.stdout + done.stderr), block


@pytest.mark.second_tier
def test_every_command_works(demo, system, remote, monkeypatch):
    for setting in ((f"url.{remote}.insteadOf", REMOTE), ("user.name", "Me"), ("user.email", "me@localhost")):
        git(demo.folder, "config", "--global", *setting)
    monkeypatch.setenv("BROWSER", shutil.which("true"))
    monkeypatch.setenv("LEARNINGS_ANALYST", "offline")  # over one that an example chooses
    demo.chat("recent", days_ago(1))
    # The README reads what another page's run has built, and the last page takes a session away.
    pages = sorted(PAGES, key=lambda file: {"README": 1, "privacy": 2}.get(file.stem, 0))
    pages.remove(TUTORIAL)
    examples = [block for file in pages for block in blocks(file, "sh") if not block.startswith(ELSEWHERE)]
    assert len(examples) >= 12
    for block in examples:
        run(block, demo.folder)


@pytest.mark.second_tier
def test_the_tutorial_runs_in_one_shell_and_prints_what_it_shows(world, system, monkeypatch):
    monkeypatch.setenv("BROWSER", shutil.which("true"))
    world.chat("own", days_ago(1))
    steps = re.findall(r"(?s)```sh\n(.*?)```(?:\s*```text\n(.*?)```)?", TUTORIAL.read_text("utf-8"))
    assert sum(bool(shown) for _, shown in steps) == len(blocks(TUTORIAL, "text")) >= 5
    script = "echo ==next==\n".join(commands for commands, _ in steps)
    done = subprocess.run(
        ["sh", "-ec", script], cwd=world.folder, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    for (_, shown), printed in zip(steps, done.stdout.split("==next==\n"), strict=True):
        assert re.search(".*".join(map(re.escape, shown.split("…"))), printed), printed


def test_the_commands_that_need_servers_at_least_parse():
    lines = [line for block in blocks(ROOT / "docs/scale.md", "sh") for line in block.splitlines()]
    commands = [
        shlex.split(line.rpartition("learnings ")[2])
        for line in lines
        if not line.startswith(("pip", "export"))
    ]
    assert len(commands) == 2
    for name, *arguments in commands:
        assert not typer.main.get_command(app).commands[name].make_context(name, arguments).args


def test_every_query_finds_something(demo, model):
    demo.chat("paid", "03-10 08:00")
    demo.night()
    queries = [query for file in PAGES for query in blocks(file, "sql")]
    assert len(queries) >= 9
    assert [query for query in queries if not demo.rows(query)] == []
