"""The real webserver and daemon, and the UI in Chromium."""

import json
import os
import shutil
import signal
import socket
import subprocess
import time
import urllib.request
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import dagster as dg
import pytest
from dagster._core.remote_origin import (
    RegisteredCodeLocationOrigin,
    RemoteInstigatorOrigin,
    RemoteRepositoryOrigin,
)
from dagster._core.scheduler.instigation import (
    InstigatorState,
    InstigatorStatus,
    InstigatorType,
    ScheduleInstigatorData,
)

from learnings_assets.defs.schedule import build_definitions
from learnings_assets.domain.periods import LEVELS, Period
from learnings_assets.home.home import open_home
from tests.conftest import ROOT
from tests.defs.test_definitions import ASSETS, day
from tests.world import days_ago, git, until

pytestmark = pytest.mark.second_tier

LAUNCH = """mutation($run: ExecutionParams!) { launchRun(executionParams: $run) {
  __typename ... on LaunchRunSuccess { run { runId } } ... on PythonError { message } } }"""
BACKFILL = """mutation($backfill: LaunchBackfillParams!) {
  launchPartitionBackfill(backfillParams: $backfill) {
  __typename ... on LaunchBackfillSuccess { backfillId } ... on PythonError { message } } }"""
BACKFILL_STATUS = """query($id: String!) { partitionBackfillOrError(backfillId: $id) {
  ... on PartitionBackfill { status } } }"""
RUNS = "{ runsOrError { ... on Runs { results { runId jobName status tags { key value } } } } }"
NODES = "{ assetNodes { assetKey { path } partitionKeys } }"


@pytest.fixture(autouse=True)
def _nightly_half_a_day_away(monkeypatch):
    """Or it would fire in the middle of a test, at one time of day."""
    monkeypatch.setenv("LEARNINGS_NIGHTLY_AT", f"{datetime.now(UTC) + timedelta(hours=12):%H:%M}")


class Server:
    def __init__(self, port):
        self.url = f"http://127.0.0.1:{port}"

    def ask(self, query, **variables):
        body = json.dumps({"query": query, "variables": variables}).encode()
        request = urllib.request.Request(f"{self.url}/graphql", body, {"Content-Type": "application/json"})
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
            return next(iter(json.load(reply)["data"].values()))

    def partitions(self):
        try:
            return {node["assetKey"]["path"][0]: node["partitionKeys"] for node in self.ask(NODES)}
        except OSError:
            return {}

    def runs(self):
        return self.ask(RUNS)["results"]

    def finished(self, **wanted):
        def status():
            matching = [run for run in self.runs() if run.items() >= wanted.items()]
            return next((run for run in matching if run["status"] in ("SUCCESS", "FAILURE")), None)

        return until(status, f"the run {wanted}")

    def materialize(self, asset, partition=None):
        selector = {
            "repositoryLocationName": "learnings",
            "repositoryName": "__repository__",
            "jobName": "__ASSET_JOB",
            "assetSelection": [{"path": [asset]}],
        }
        tags = [{"key": "dagster/partition", "value": partition}] if partition else []
        launched = self.ask(LAUNCH, run={"selector": selector, "executionMetadata": {"tags": tags}})
        assert "run" in launched, launched
        assert self.finished(runId=launched["run"]["runId"])["status"] == "SUCCESS"


def is_running(group):
    try:
        os.killpg(group, 0)
    except ProcessLookupError:
        return False
    states = subprocess.run(
        ["ps", "-A", "-o", "pgid=,stat="], capture_output=True, text=True
    ).stdout.splitlines()
    return any(line.split()[0] == str(group) and not line.split()[1].startswith("Z") for line in states)


@contextmanager
def serving(*command, **options):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    # A background job ignores SIGINT and hands that on, and Dagster ends its processes with it.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    process = subprocess.Popen([*command, "--port", str(port)], start_new_session=True, **options)
    signal.signal(signal.SIGINT, before)
    try:
        server = Server(port)
        until(lambda: process.poll() is not None or server.partitions(), "the webserver")
        assert set(server.partitions()) == ASSETS
        yield server
        process.terminate()
        process.wait(90)
        until(lambda: not is_running(process.pid), "every process to end", 60)
    finally:
        if is_running(process.pid):
            os.killpg(process.pid, 9)
        process.wait()


def test_materializing_and_backfilling_in_the_ui_give_what_the_nightly_would(world):
    for count in (3, 1):
        world.stated(f"s{count}", days_ago(count), decisions=[f"Keep {count} replicas (human)"])
    with serving("learnings", "ui") as server:
        server.materialize("transcripts")
        server.materialize("sessions", day(3))
        assert world.column("select session_id from sessions") == ["s3"]

        chosen = []
        for asset in ASSETS - {"memory", "transcripts", "tickets", "published"}:
            level = next((level for level in LEVELS if asset.startswith(level)), "daily")
            start, end = (Period.of(level, days_ago(count).date()).start.isoformat() for count in (3, 0))
            chosen.append(
                {"assetKey": {"path": [asset]}, "partitions": {"range": {"start": start, "end": end}}}
            )
        launched = server.ask(BACKFILL, backfill={"partitionsByAssets": chosen})
        assert "backfillId" in launched, launched

        def ended():
            status = server.ask(BACKFILL_STATUS, id=launched["backfillId"])["status"]
            return status if status != "REQUESTED" else None

        assert until(ended, "the backfill", 400) == "COMPLETED_SUCCESS"
        assert len(server.runs()) <= 2 + len(chosen)  # one run for a range, not one for each day
        assert world.rows("select distinct sum(session_count) from rollups group by level") == [(2,)]
        assert set(world.column("select level from rollups")) == set(LEVELS)
        rollups = world.files("rollups/*/*")
        world.cli("run")
        assert world.files("rollups/*/*") == rollups
        assert "publish_and_check" in {run["jobName"] for run in server.runs()}

        world.chat("old", days_ago(400))
        until(lambda: server.partitions().get("sessions", [""])[0] == day(400), "the start to move back")


def first_seen_yesterday():
    """So the daemon finds a tick that it has missed, however long it takes to start."""
    location = RegisteredCodeLocationOrigin("learnings")
    origin = RemoteInstigatorOrigin(RemoteRepositoryOrigin(location, "__repository__"), "every_night")
    schedule = build_definitions(open_home()).resolve_schedule_def("every_night")
    since = ScheduleInstigatorData(schedule.cron_schedule, time.time() - 24 * 3600)
    with dg.DagsterInstance.get() as instance:  # with this status, it runs only if the code turns it on
        instance.add_instigator_state(
            InstigatorState(origin, InstigatorType.SCHEDULE, InstigatorStatus.DECLARED_IN_CODE, since)
        )


def test_the_daemon_fires_the_schedule_under_dagster_dev(world, monkeypatch):
    world.stated("s1", days_ago(1), problems=["Uploads stall at the last part (unresolved)"])
    shutil.copy(ROOT / "dagster.yaml", world.folder)
    monkeypatch.setenv("DAGSTER_HOME", str(world.folder))
    first_seen_yesterday()
    with serving("dagster", "dev", "-w", ROOT / "workspace.yaml", cwd=world.folder) as server:
        run = server.finished(jobName="nightly")
    assert run["status"] == "SUCCESS"
    assert {"key": "dagster/schedule_name", "value": "every_night"} in run["tags"]
    assert "tickets/app/" in git(world.archive, "ls-files")


def test_the_asset_graph_in_chromium(world, monkeypatch):
    from playwright.sync_api import expect, sync_playwright

    world.cli("demo", "--home", world.folder / "demo")
    monkeypatch.setenv("LEARNINGS_HOME", str(world.folder / "demo"))
    chromium = shutil.which("chromium") or pytest.skip("chromium is not on PATH")
    expect.set_options(timeout=90_000)
    with serving("learnings", "ui") as server, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page(
            viewport={"width": 2300, "height": 900}
        )
        page.route(lambda url: not url.startswith(server.url), lambda route: route.abort())
        page.goto(f"{server.url}/asset-groups")
        for asset in ASSETS:
            expect(page.get_by_text(asset, exact=True).first).to_be_visible()
        page.goto(f"{server.url}/assets/daily_rollups")
        expect(page.get_by_text("session_count").first).to_be_visible()
        page.goto(f"{server.url}/assets/annual_rollups?view=partitions&partition={day(0)[:4]}-01-01")
        page.get_by_role("row", name="tool calls by kind of work").get_by_text("Show Markdown").click()
        expect(page.get_by_role("img", name="tool calls by kind of work")).to_have_js_property(
            "naturalWidth", 640
        )
