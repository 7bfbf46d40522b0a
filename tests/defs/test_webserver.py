"""The real webserver and daemon, and the UI in Chromium. They run on the real clock."""

import shutil
import time
from datetime import timedelta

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

from learnings_assets.definitions import defs
from learnings_assets.domain.periods import LEVELS, Period
from tests.conftest import ROOT
from tests.defs.records import ASSETS, DAILY
from tests.defs.server import serving
from tests.model import Text
from tests.world import git, until

pytestmark = pytest.mark.second_tier


@pytest.fixture(autouse=True)
def ago(world, real_clock, monkeypatch):
    """Returns a moment so many days ago, in a time zone where it is now about noon."""
    now = world.now
    monkeypatch.setenv("LEARNINGS_TIMEZONE", f"Etc/GMT{now.hour - 12:+}")
    return lambda count: now - timedelta(days=count, hours=1)


@pytest.fixture
def day(world, ago):
    return lambda count: ago(count).astimezone(world.home().settings.zone).date().isoformat()


def refuse(model, session):
    model.answers["summarize"] = lambda asked: Text("No.", "refusal") if asked.session == session else None


def test_materializing_and_backfilling_in_the_ui_give_what_the_nightly_would(world, ago, day):
    for count in (3, 1):
        world.stated(f"s{count}", ago(count), decisions=[f"Keep {count} replicas (human)"])
    with serving("learnings", "ui") as server:
        assert server.materialize("sessions", day(3)) == "SUCCESS"
        assert world.column("select session_id from sessions") == ["s3"]

        world.chat("synced", ago(3))
        ranges = dict.fromkeys(DAILY, (day(3), day(0))) | {
            f"{level}_rollups": [
                Period.of(level, Period.parse(day(n)).start).start.isoformat() for n in (3, 0)
            ]
            for level in LEVELS
        }
        assert server.backfill(ranges) == "COMPLETED_SUCCESS"
        assert len(server.runs()) <= 1 + len(ranges)  # one run for a range, not one for each day
        assert world.rows("select distinct sum(session_count) from rollups group by level") == [(3,)]
        assert set(world.column("select level from rollups")) == set(LEVELS)
        rollups = world.files("rollups/*/*")
        world.cli("run")
        assert world.files("rollups/*/*") == rollups

        world.chat("old", ago(400))
        until(lambda: server.partitions().get("sessions", [""])[0] == day(400), "the start to move back")


def test_a_backfill_that_waits_for_budget_ends_and_leaves_its_days_missing(
    world, model, ago, day, monkeypatch
):
    monkeypatch.setenv("LEARNINGS_DAILY_BUDGET_USD", "0")
    world.chat("s2", ago(2))
    with serving("learnings", "ui") as server:
        assert server.backfill(dict.fromkeys(DAILY[:2], (day(2), day(1)))).startswith("COMPLETED")
        assert server.colours("sessions") == {day(1): "green"}
        assert day(2) not in server.colours("items")


def test_the_runs_of_a_command_can_be_reexecuted_whole_and_from_failure(world, model, ago, day):
    for count in (2, 1):
        world.chat(f"s{count}", ago(count))
    refuse(model, "s2")
    world.cli("run", status=1)
    with serving("learnings", "ui") as server:
        assert server.colours("sessions") == {day(2): "red", day(1): "green", day(0): "green"}
        night = server.finished(jobName="nightly", status="FAILURE")
        sessions = server.finished(assetSelection=[{"path": ["sessions"]}], status="FAILURE")
        assert server.reexecute(sessions, "FROM_FAILURE") == "FAILURE"

        model.answers.clear()
        assert server.reexecute(sessions, "FROM_ASSET_FAILURE") == "SUCCESS"
        assert server.reexecute(sessions, "ALL_STEPS") == "SUCCESS"
        assert set(server.colours("sessions").values()) == {"green"}
        assert server.reexecute(night, "FROM_FAILURE") == "SUCCESS"
        assert server.colours("daily_rollups") == dict.fromkeys(map(day, range(3)), "green")
        assert server.reexecute(night, "ALL_STEPS") == "SUCCESS"
    assert model.sessions().count("s1") == 1


def first_seen_yesterday():
    """So the daemon finds a tick that it has missed, however long it takes to start."""
    location = RegisteredCodeLocationOrigin("learnings")
    origin = RemoteInstigatorOrigin(RemoteRepositoryOrigin(location, "__repository__"), "every_night")
    schedule = defs().resolve_schedule_def("every_night")
    since = ScheduleInstigatorData(schedule.cron_schedule, time.time() - 24 * 3600)
    with dg.DagsterInstance.get() as instance:  # with this status, it runs only if the code turns it on
        instance.add_instigator_state(
            InstigatorState(origin, InstigatorType.SCHEDULE, InstigatorStatus.DECLARED_IN_CODE, since)
        )


def test_the_daemon_fires_the_schedule_under_dagster_dev(world, ago, monkeypatch):
    world.stated("s1", ago(1), problems=["Uploads stall at the last part (unresolved)"])
    shutil.copy(ROOT / "dagster.yaml", world.folder)
    monkeypatch.setenv("DAGSTER_HOME", str(world.folder))
    first_seen_yesterday()
    with serving("dagster", "dev", "-w", ROOT / "workspace.yaml", cwd=world.folder) as server:
        run = server.finished(jobName="nightly")
        assert run["status"] == "SUCCESS"
        assert {"key": "dagster/schedule_name", "value": "every_night"} in run["tags"]
        assert "tickets/app/" in git(world.archive, "ls-files")
        assert (
            server.reexecute(server.finished(assetSelection=[{"path": ["items"]}]), "ALL_STEPS") == "SUCCESS"
        )


def test_the_pages_in_chromium(world, day, monkeypatch):
    from playwright.sync_api import expect, sync_playwright

    world.cli("demo", "--home", world.folder / "demo")
    monkeypatch.setenv("LEARNINGS_HOME", str(world.folder / "demo"))
    chromium = shutil.which("chromium") or pytest.skip("chromium is not on PATH")
    expect.set_options(timeout=90_000)
    with serving("learnings", "ui") as server, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page(
            viewport={"width": 1280, "height": 900}
        )
        page.route(lambda url: not url.startswith(server.url), lambda route: route.abort())
        page.goto(f"{server.url}/assets")
        for asset in ASSETS:
            expect(page.get_by_text(asset, exact=True).first).to_be_visible()
        page.goto(f"{server.url}/jobs")
        expect(page.get_by_text("nightly", exact=True).first).to_be_visible()
        page.goto(f"{server.url}/assets/tickets")
        page.get_by_role("row", name="preview").get_by_text("Show Markdown").click()
        expect(page.get_by_role("dialog").get_by_text(".jsonl").first).to_be_visible()
        page.goto(f"{server.url}/assets/annual_rollups?view=partitions&partition={day(0)[:4]}-01-01")
        page.get_by_role("row", name="tool calls by kind of work").get_by_text("Show Markdown").click()
        expect(page.get_by_role("img", name="tool calls by kind of work")).to_have_js_property(
            "naturalWidth", 640
        )
