"""Summarizing in shards: workers' rules in this process, and then real servers, workers and a kill."""

import os
import re
import shutil
import signal
import subprocess
import sys
import threading
from contextlib import ExitStack
from datetime import timedelta
from importlib.util import find_spec

import pytest
from msgspec.structs import replace

from learnings_assets.analysts.claude.api import Api
from learnings_assets.domain.errors import HaltedError
from learnings_assets.pipeline.sessions import shards
from learnings_assets.pipeline.sessions.pending import Selection
from learnings_assets.pipeline.sessions.shards import dealt, summarize_shard
from learnings_assets.pipeline.sessions.summarize import summarize_days
from learnings_assets.pipeline.transcripts import capture
from tests.analysts.test_claude_budget import dearest
from tests.defs.scale_servers import postgres_and_redis, started
from tests.world import World, days_ago, git, until

TIME = re.compile(rb"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d|\b[0-9a-f]{64}\b")  # a seal hashes a time too
DAYS = frozenset(days_ago(count).date() for count in (2, 3))
BACKFILL = "backfill", "--from", days_ago(9).date(), "--to", days_ago(0).date()
needs_extra = pytest.mark.skipif(not find_spec("dagster_celery"), reason="the scale extra is not installed")


def history(world, count):
    for number in range(count):
        script = world.script(f"s{number:02}", days_ago(3 - number % 2) + timedelta(minutes=number))
        script.prompt(f"Explain s{number:02}").shell("frobnicate --all", "ok")
        script.reply(f"TODO Look after part {number}").save()
    capture(world.home())


def in_shards(world, count, is_forced=False):
    home = world.home()
    with dealt(home, Selection(DAYS, is_forced), count) as shard_run:
        before = home.paths.database.stat().st_mtime_ns
        for shard in range(count if shard_run else 0):
            summarize_shard(shard_run, shard)
        assert home.paths.database.stat().st_mtime_ns == before
    assert not list(world.home_folder.glob("shards/*"))
    return home.report


class Killed(BaseException):
    pass


def test_shards_write_what_one_process_does_and_forcing_is_paid_once(world):
    history(world, 5)
    assert len(in_shards(world, 2).summarized) == 5
    written = world.files("sessions/*/*")
    assert not in_shards(world, 2).summarized
    assert len(in_shards(world, 2, is_forced=True).summarized) == 5
    assert not in_shards(world, 2, is_forced=True).summarized
    shutil.rmtree(world.archive / "sessions")
    summarize_days(world.home(), Selection(DAYS))
    assert world.files("sessions/*/*") == written


def test_shards_share_what_is_left_of_the_budget_and_the_newest_get_it(world, model, monkeypatch):
    monkeypatch.setenv("LEARNINGS_PARALLEL_CALLS", "1")  # or threads race for the last of it
    monkeypatch.setenv("LEARNINGS_DAILY_BUDGET_USD", "1")
    history(world, 30)
    model.usage = dearest
    report = in_shards(world, 2)
    assert {f"s{number:02}" for number in range(1, 30, 2)} <= report.summarized  # the later day's
    assert len(report.summarized) < 20 and not report.warnings
    assert len(world.files("ledger/*/*/*-calls.*-1.jsonl")) == 2
    assert len(model.of("classify")) == 1
    assert 0.5 < model.billed_usd <= 1
    assert not in_shards(world, 2).summarized


def test_a_call_cut_short_by_a_kill_counts_against_its_shard_alone(world, model, monkeypatch):
    monkeypatch.setenv("LEARNINGS_DAILY_BUDGET_USD", "1")
    history(world, 30)
    model.usage = dearest
    send = Api.send

    def die(*arguments):
        send(*arguments)
        raise Killed

    with dealt(world.home(), Selection(DAYS), 2) as shard_run:
        with monkeypatch.context() as patch, pytest.raises(Killed):
            patch.setattr(Api, "send", die)
            patch.setattr("learnings_assets.analysts.claude.accounts.Accounts.close", lambda *_: None)
            patch.setattr(shard_run, "orders", lambda orders=shard_run.orders(): one_by_one(orders))  # noqa: B008
            summarize_shard(shard_run, 0)
        lost = len(model.of("summarize"))
        retried, other = summarize_shard(shard_run, 0), summarize_shard(shard_run, 1)
        assert lost and len(retried.summarized) == len(other.summarized) - lost
        assert summarize_shard(shard_run, 0) == retried  # as when Redis hands a step out twice
    assert model.billed_usd <= world.column("select sum(cost_usd) from calls")[0] + 1e-9 <= 1


def one_by_one(orders):
    return replace(orders, settings=replace(orders.settings, parallel_calls=1))


def test_a_shard_that_keeps_killing_workers_is_left_to_the_host(world, monkeypatch):
    def die(*_):
        raise Killed

    history(world, 1)
    monkeypatch.setattr(shards, "summarize_days", die)
    home = world.home()
    with dealt(home, Selection(DAYS), 4) as shard_run:
        for _ in range(shards.MAX_ATTEMPTS):
            with pytest.raises(Killed):
                summarize_shard(shard_run, 0)
        summarize_shard(shard_run, 0)
    assert home.report.warnings == ["Shard 0 left work to this host: Its worker died 3 times."]


def test_a_worker_stops_spending_when_its_host_is_gone(world, model):
    history(world, 6)
    with dealt(world.home(), Selection(DAYS), 2) as shard_run:
        model.answers["summarize"] = lambda asked: shard_run.host_lock.unlink(missing_ok=True)
        assert len(summarize_shard(shard_run, 0).summarized) == 1
        with pytest.raises(HaltedError, match="No host holds"):
            summarize_shard(shard_run, 1)
    assert len(model.of("summarize")) == 1


@pytest.mark.second_tier
def test_an_ordinary_start_imports_none_of_it_and_a_missing_extra_is_named():
    code = (
        "import sys; from learnings_assets.cli.entry import main; import learnings_assets.defs.start;"
        "assert not {'celery', 'redis', 'psycopg2', 'dagster_celery'} & set(sys.modules);"
        "sys.modules['dagster_celery'] = None; main()"
    )
    done = subprocess.run([sys.executable, "-c", code, "scale-worker"], capture_output=True, text=True)
    assert done.returncode == 2
    assert done.stderr.startswith("Error: The scale extra is not installed.") and done.stderr.count("\n") == 1


@needs_extra
def test_a_missing_address_is_named(world):
    (line,) = world.cli(*BACKFILL, "--shards", 2, status=2).stderr.splitlines()
    assert line.startswith("Error: LEARNINGS_POSTGRES_URL names no server.")


@pytest.fixture
def servers(tmp_path, monkeypatch):
    with postgres_and_redis(tmp_path) as variables:
        if not variables:
            pytest.skip("Postgres or Redis is not installed")
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        yield


def key_of(asked):
    return (asked.headers.get("x-api-key") or asked.headers["authorization"]).removeprefix("Bearer ")


def archive_of(world):
    """All but times and the ledger's calls, which have random ids and include the one that was lost."""
    files = {
        path: TIME.sub(b"", (world.archive / path).read_bytes())
        for path in git(world.archive, "ls-files").splitlines()
        if "-calls." not in path
    }
    assert not git(world.archive, "status", "--porcelain")
    return files


@pytest.mark.second_tier
@needs_extra
def test_two_workers_of_which_one_is_killed_end_with_the_archive_of_one_process(world, model, servers):
    history(world, 6)
    shared = {"LEARNINGS_PARALLEL_CALLS": "1", "LEARNINGS_DAILY_BUDGET_USD": "20"}
    workers, lost, second_has_begun = {}, [], threading.Event()

    def kill_the_first_in_its_second_call(asked):
        """A worker is known by its key. Neither gets ahead before the other has a shard."""
        key = key_of(asked)
        calls = [call for call in model.of("summarize") if key_of(call) == key]
        if key == "first" and len(calls) == 2:
            second_has_begun.wait(90)
            os.killpg(workers[key].pid, signal.SIGKILL)
            lost.append(asked.session)
        elif key == "second":
            second_has_begun.set()
            until(lambda: lost, "the kill", 90)

    model.answers["summarize"] = kill_the_first_in_its_second_call
    with ExitStack() as stack:
        for key in ("first", "second"):  # with no settings and no home of their own
            own = {"ANTHROPIC_API_KEY": key, "LEARNINGS_ANALYST": "", "LEARNINGS_HOME": ""}
            command = world.folder / f"{key}.log", "learnings", "scale-worker"
            workers[key] = stack.enter_context(started(*command, ready=" ready.", env=os.environ | own))
        log = world.folder / "host.log"
        with started(log, "learnings", *BACKFILL, "--shards", 2, env=os.environ | shared) as host:
            assert host.wait(180) == 0, log.read_text()
    assert "6 sessions summarized" in log.read_text() and "left work" not in log.read_text()
    assert sorted(model.sessions()) == sorted([f"s{number:02}" for number in range(6)] + lost)
    assert [key_of(call) for call in model.of("summarize")].count("second") == 5
    assert len(world.files("ledger/*/*/*-calls.*.jsonl")) >= 3  # one for each attempt
    assert world.rows(
        "select outcome, count(*) from calls where judgement = 'summarize' group by 1 order by 1"
    ) == [
        ("answered", 6),
        ("started", 1),
    ]

    model.answers.clear()
    alone = World(world.folder / "alone")
    alone.cli(*BACKFILL, LEARNINGS_HOME=str(alone.home_folder), **shared)
    assert archive_of(world) == archive_of(alone)
