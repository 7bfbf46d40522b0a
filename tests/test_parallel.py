"""Reading, summarizing and loading in a pool of processes gives what one process gives."""

import os
import select
import shutil
import signal
import subprocess
import sys
from concurrent.futures import BrokenExecutor

import pytest

from learnings_assets.parallel import POOL_COST, ProcessPool
from learnings_assets.services.catch_up import catch_up


@pytest.fixture
def pool():
    with ProcessPool() as pool:
        pool.size = 2
        yield pool


def test_a_pool_writes_the_same_files_as_one_process(world, monkeypatch):
    for number in range(32):
        world.stated(f"s{number}", "03-02", decisions=[f"Keep {number} days of logs (human)"])
    with world.chat("torn", "03-02", "/code/shop").path.open("a") as file:
        file.write("{\n")

    def written(least):
        monkeypatch.setattr("learnings_assets.parallel.POOL_COST", least)
        shutil.rmtree(world.home_folder, ignore_errors=True)
        catch_up(home := world.home())
        assert len(home.report.summarized) == 33 and home.report.tally["damaged lines"] == 1
        patterns = "archive/sessions/*/*", "digests/*.jsonl", "memory/*/**/*.*"
        files = (file for pattern in patterns for file in world.home_folder.glob(pattern))
        return (
            {file: file.read_bytes() for file in files},
            world.tables(),
            home.report.tally,
            home.report.warnings,
        )

    assert written(0) == written(10**9)


@pytest.mark.parametrize("cost", [0, POOL_COST // 50, POOL_COST])
def test_results_come_in_order_and_a_job_that_fails_disturbs_no_other(pool, cost):
    results = list(pool.map(int, [*map(str, range(50)), "x", "7"], [*[cost // 4] * 51, cost * 50]))
    assert isinstance(results.pop(50).exception(), ValueError)
    assert [result.result() for result in results] == [*range(50), 7]


def test_a_worker_that_dies_fails_its_list_and_the_next_list_gets_new_workers(pool):
    with pytest.raises(BrokenExecutor):
        for result in pool.map(os._exit, [1], [POOL_COST]):
            result.result()
    assert [result.result() for result in pool.map(abs, [-1, -2], [POOL_COST] * 2)] == [1, 2]


KILLED = """
import os, time
from learnings_assets.parallel import ProcessPool

pool = ProcessPool()
pool.size = 2
next(pool.map(time.sleep, [0, 600, 600], [10**9] * 3)).result()
os.kill(os.getpid(), 9)
"""


def test_the_workers_of_a_killed_process_end():
    with subprocess.Popen([sys.executable, "-c", KILLED], stdout=subprocess.PIPE) as parent:
        assert parent.wait() == -signal.SIGKILL
        assert select.select([parent.stdout], [], [], 60)[0] and not parent.stdout.read()  # they held it too
