"""The nightly is killed anywhere, again and again, and ends as if it never had been.

Set `KILL_SEED` to draw other points, and pass `-s` to list them.
"""

import os
import random
import shutil
import signal

import pytest

from tests.forks import FORKS
from tests.world import at, git

KILLS, MOST_KILLS, KILLS_A_HOME = 50, 56, 26
STALL = "Uploads stall at the last part (unresolved)"
FACT = ["The staging proxy drops idle connections"]


def history(world, checkout):
    checkout.add("app-12ab", "Rework the export")
    world.stated("s1", "2025-02-28", checkout.root, problems=[STALL], discoveries=FACT)
    world.stated("s2", "2025-03-01", "/code/b", incomplete=["Add an admin page"], discoveries=FACT)
    world.stated("s3", "2025-03-02", checkout.root, incomplete=["Finish the CSV header for app-12ab"])
    world.chat("s4", "2025-03-03 09:00")
    world.now = at("2025-03-03")


def outcome(world, checkout):
    """Ledger lines are sorted: a run that takes up another's work may write them in another order."""
    files = {
        name: sorted(content.splitlines()) if name.endswith(".jsonl") else content
        for file in world.archive.rglob("*")
        if file.is_file() and not (name := file.relative_to(world.archive).as_posix()).startswith(".git/")
        for content in [file.read_bytes()]
    }
    assert git(world.archive, "status", "--porcelain") == ""
    return {"archive": files, "tables": world.tables(), "tickets": checkout.texts()}


class Restorer:
    """Puts the home and the checkout back as they are now, at the same paths, which files mention."""

    def __init__(self, world, checkout):
        self.copies = {
            folder: folder.exists() and shutil.copytree(folder, world.folder / f"{folder.name}.kept")
            for folder in (world.home_folder, checkout.tickets)
        }

    def __call__(self):
        for folder, copy in self.copies.items():
            shutil.rmtree(folder)
            if copy:
                shutil.copytree(copy, folder)


@pytest.mark.second_tier
def test_a_nightly_that_is_killed_anywhere_ends_like_an_undisturbed_one(world, checkout):
    history(world, checkout)
    restore, dice = Restorer(world, checkout), random.Random(os.environ.get("KILL_SEED", "1"))
    undisturbed = FORKS.run(world, "run")
    assert (undisturbed.status, undisturbed.said) == (0, [])
    expected = outcome(world, checkout)
    assert {"bug", "task", "note"} <= set(world.column("select type from tickets where state = 'filed'"))
    assert world.column("select status from patterns") == ["actioned"]
    assert set(world.column("select level from rollups where sealed_at is not null")) >= {"monthly"}

    kills, stride = [], len(undisturbed.points) // KILLS_A_HOME
    while len(kills) < KILLS:
        restore()
        passed, before = [], len(kills)
        while True:  # each run gets further than the one before, by a random number of points
            kill_at = dice.randint(1, 2 * stride) if len(kills) < MOST_KILLS else 0
            done = FORKS.run(world, "run", passed=passed, kill_at=kill_at)
            if done.status != -signal.SIGKILL:
                break
            passed += done.points
            kills.append(done.points[-1])
        story = "\n".join(["Killed at:", *kills[before:]])
        assert len(kills) > before
        assert (done.status, done.said) == (0, []), story
        for part, found in outcome(world, checkout).items():
            assert found == expected[part], story
    print(len(kills), "kills:", *kills, sep="\n")
    assert len({point.partition(":")[0] for point in kills}) >= 8
