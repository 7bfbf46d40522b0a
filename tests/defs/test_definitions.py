"""The definitions, and the nightly as Dagster runs it."""

import base64
import importlib
import sys
from datetime import timedelta
from xml.etree import ElementTree

import dagster as dg
import pytest

from learnings_assets.defs.instance import open_instance
from learnings_assets.defs.nightly import UNDER_LOCK, run_nightly
from learnings_assets.defs.schedule import build_definitions, nightly
from learnings_assets.domain.periods import LEVELS, Period
from learnings_assets.home.home import open_home
from tests.world import days_ago, git

ASSETS = {
    "memory",
    "transcripts",
    "sessions",
    "items",
    "patterns",
    "tickets",
    "published",
    *(f"{n}_rollups" for n in LEVELS),
}


def day(count):
    return days_ago(count).date().isoformat()


def run(home=None):
    home = home or open_home()
    with home.writing(), open_instance(home) as instance:
        run_nightly(home, instance)
    return home.journal


def failed_checks(instance):
    (latest,) = instance.get_runs(dg.RunsFilter(job_name="publish_and_check"), limit=1)
    logs = instance.all_logs(latest.run_id, dg.DagsterEventType.ASSET_CHECK_EVALUATION)
    results = [log.dagster_event.event_specific_data for log in logs]
    assert len(results) == 8
    return {(result.asset_key.to_user_string(), result.check_name) for result in results if not result.passed}


def test_the_definitions_load_without_writing_and_describe_every_asset(world, monkeypatch):
    monkeypatch.setenv("LEARNINGS_TIMEZONE", "Europe/Berlin")
    monkeypatch.delitem(sys.modules, "learnings_assets.definitions", raising=False)
    world.chat("s1", "2025-03-05")
    definitions = importlib.import_module("learnings_assets.definitions").defs
    dg.Definitions.validate_loadable(definitions)
    assert not world.home_folder.exists()

    specs = {spec.key.to_user_string(): spec for spec in definitions.resolve_all_asset_specs()}
    assert set(specs) == ASSETS
    for name, spec in specs.items():
        assert spec.description and spec.kinds and spec.freshness_policy
        assert ("dagster/column_schema" in spec.metadata) == (
            name not in ("transcripts", "memory", "published")
        )
    firsts = [specs[f"{level}_rollups"].partitions_def.get_first_partition_key() for level in LEVELS]
    assert firsts == ["2025-03-05", "2025-03-03", "2025-03-01", "2025-01-01"]
    for level in LEVELS:
        last = specs[f"{level}_rollups"].partitions_def.get_last_partition_key()
        assert last == Period.of(level, open_home().today).start.isoformat()
    schedule = definitions.resolve_schedule_def("every_night")
    assert (schedule.cron_schedule, schedule.execution_timezone) == ("0 3 * * *", "Europe/Berlin")


def test_short_gaps_are_materialized_and_long_ones_are_skipped(world):
    for count in (200, 4, 2):
        world.chat(f"s{count}", days_ago(count))
    assert not run().failures
    with open_instance(open_home()) as instance:
        for asset in ("sessions", "items", "patterns", "daily_rollups"):
            assert instance.get_materialized_partitions(dg.AssetKey(asset)) == {
                day(n) for n in (200, 4, 3, 2, 1, 0)
            }
        assert failed_checks(instance) == set()
        run_count = instance.get_runs_count()
        assert len(world.files("rollups/daily/*")) == 3

        head = world.head()
        run()
        assert (world.head(), instance.get_runs_count()) == (head, run_count + 3)


def test_assets_carry_plots(world, model):
    world.chat("s1", days_ago(0)).shell("pytest").save()
    world.put(
        "patterns/ptr-001.md",
        f"---\nstatus: pattern\n---\n### Description\nSlow\n### Evidence\n- {day(0)} app session s1: slow\n",
    )
    run()
    with open_instance(open_home()) as instance:
        for asset, name, label in (
            ("weekly_rollups", "tool calls by kind of work", "testing"),
            ("patterns", "timeline", "ptr-001, pattern"),
            ("published", "spend in 30 days", "summarize"),
        ):
            event = instance.get_latest_materialization_event(dg.AssetKey(asset))
            image = event.asset_materialization.metadata[name].value.partition("base64,")[2]
            assert label in ElementTree.fromstring(base64.b64decode(image)).itertext()


def test_materializing_a_sealed_period_succeeds_changes_nothing_and_says_so(world):
    world.chat("s1", days_ago(1))
    run()
    sealed = world.files("rollups/daily/*")
    world.chat("late", days_ago(1) + timedelta(hours=1))
    definitions = build_definitions(open_home())
    assert definitions.resolve_job_def("read_transcripts").execute_in_process().success
    metadata = {}
    for job, asset in (("analyse_days", "sessions"), ("build_daily", "daily_rollups")):
        result = definitions.resolve_job_def(job).execute_in_process(partition_key=day(1))
        metadata[asset] = result.asset_materializations_for_node(asset)[0].metadata
    assert metadata["sessions"]["dagster/partition_row_count"].value == 2
    assert "| app | late |" in metadata["sessions"]["preview"].value
    assert "nothing was changed. It has late data" in metadata["daily_rollups"]["outcome"].value
    assert "### Summary" in metadata["daily_rollups"]["preview"].value
    assert world.files("rollups/daily/*") == sealed


def test_each_check_fails_on_its_fault(world):
    world.stated("s1", days_ago(1), problems=["Uploads stall at the last part (unresolved)"])
    run()
    world.put(
        f"rollups/daily/{day(1)}.md", world.files("rollups/daily/*")[f"rollups/daily/{day(1)}.md"] + b"x"
    )
    world.put("machines/laptop.json", f'{{"machine": "laptop", "captured_through": "{day(9)}"}}')
    next(world.archive.glob("sessions/*/*.md")).unlink()
    with open_instance(open_home()) as instance:
        build_definitions(open_home()).resolve_job_def("publish_and_check").execute_in_process(
            instance=instance
        )
        assert failed_checks(instance) == {
            ("daily_rollups", "sealed_rollups_are_unchanged"),
            ("tickets", "tickets_have_lineage"),
            ("published", "no_pending_sessions"),
            ("published", "no_unbuilt_partitions"),
            ("published", "no_silent_machines"),
        }


def test_the_archive_is_published_after_a_failed_step_and_the_nightly_job_fails(world, monkeypatch):
    def fail(*_):
        raise OSError("the disk hiccuped")

    world.chat("s1", days_ago(0))
    monkeypatch.setattr("learnings_assets.defs.assets.find_patterns", fail)
    with pytest.raises(dg.Failure, match="the disk hiccuped"):
        build_definitions(open_home()).resolve_job_def("nightly").execute_in_process()
    assert "s1.md" in git(world.archive, "ls-files")


def test_a_run_that_was_killed_is_closed_by_the_next(world):
    with open_home().writing(), open_instance(open_home()) as instance:
        killed = instance.create_run_for_job(
            nightly.with_top_level_resources({"home": dg.ResourceDefinition.none_resource()}),
            status=dg.DagsterRunStatus.STARTED,
            tags=UNDER_LOCK,
        )
    run()
    with open_instance(open_home()) as instance:
        assert instance.get_run_by_id(killed.run_id).status == dg.DagsterRunStatus.FAILURE
