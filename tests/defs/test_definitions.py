"""The definitions, and what the assets show."""

import base64
import subprocess
import sys
from datetime import timedelta
from xml.etree import ElementTree

import dagster as dg
import pytest
import time_machine

from learnings_assets.definitions import defs
from learnings_assets.domain.periods import LEVELS, Period
from learnings_assets.pipeline.graph import ORDER
from tests.defs.records import ASSETS, day, recorded
from tests.world import NOON, days_ago


def test_importing_the_definitions_reads_no_settings_and_writes_nothing(world, monkeypatch):
    monkeypatch.setenv("LEARNINGS_TIMEZONE", "Mars/Base")
    subprocess.run([sys.executable, "-c", "import learnings_assets.definitions"], check=True)
    assert not world.home_folder.exists()


@time_machine.travel(NOON)
def test_the_definitions_load_without_writing_and_describe_every_asset(world, monkeypatch):
    monkeypatch.setenv("LEARNINGS_TIMEZONE", "Europe/Berlin")
    world.chat("s1", "2025-03-05")
    dg.Definitions.validate_loadable(definitions := defs())
    assert not world.home_folder.exists()

    specs = {spec.key.to_user_string(): spec for spec in definitions.resolve_all_asset_specs()}
    assert set(specs) == ASSETS
    for name, spec in specs.items():
        assert spec.description and spec.kinds and spec.freshness_policy and spec.code_version
        assert ("dagster/column_schema" in spec.metadata) == (name not in ("memory", "published"))
        assert all(ORDER.index(dep.asset_key.path[0]) < ORDER.index(name) for dep in spec.deps)
    assert dg.AssetKey("tickets") in [dep.asset_key for dep in specs["daily_rollups"].deps]
    firsts = [specs[f"{level}_rollups"].partitions_def.get_first_partition_key() for level in LEVELS]
    assert firsts == ["2025-03-05", "2025-03-03", "2025-03-01", "2025-01-01"]
    for level in LEVELS:
        last = specs[f"{level}_rollups"].partitions_def.get_last_partition_key()
        assert last == Period.of(level, NOON.date()).start.isoformat()
    schedule = definitions.resolve_schedule_def("every_night")
    assert (schedule.cron_schedule, schedule.execution_timezone) == ("0 3 * * *", "Europe/Berlin")
    assert {job.name for job in definitions.jobs if job.description} == {"nightly", "backfill"}


def test_column_lineage_follows_edges_and_real_columns_from_a_ticket_to_transcript_lines(world):
    specs = {spec.key.path[0]: spec for spec in defs().resolve_all_asset_specs()}
    sources = {}
    for name, spec in specs.items():
        lineage = spec.metadata.get("dagster/column_lineage")
        for column, deps in lineage.deps_by_column.items() if lineage else ():
            assert {dep.asset_key for dep in deps} <= {dep.asset_key for dep in spec.deps}
            sources[name, column] = {(dep.asset_key.path[0], dep.column_name) for dep in deps}
    for asset, column in set(sources).union(*sources.values()):
        assert column in [known.name for known in specs[asset].metadata["dagster/column_schema"].columns]
    reached = {("tickets", "source_id")}
    while reached & sources.keys():
        reached = set().union(*(sources.get(column, {column}) for column in reached))
    assert {("transcripts", "transcript"), ("transcripts", "line")} <= reached


@pytest.mark.second_tier
def test_assets_carry_plots_and_each_ticket_its_way_to_transcript_lines(world, model):
    world.chat("s1", days_ago(0)).shell("pytest").save()
    script = world.stated("s2", days_ago(0), problems=["Uploads <b>stall</b> | always (unresolved)"])
    world.put(
        "patterns/ptr-001.md",
        f"---\nstatus: pattern\n---\n### Description\nSlow\n### Evidence\n- {day(0)} app session s1: slow\n",
    )
    world.night(is_recorded=True)
    with recorded(world) as records:
        for asset, name, label in (
            ("weekly_rollups", "tool calls by kind of work", "testing"),
            ("patterns", "timeline", "ptr-001, pattern"),
            ("published", "spend in 30 days", "summarize"),
        ):
            image = records.metadata(asset)[name].partition("base64,")[2]
            assert label in ElementTree.fromstring(base64.b64decode(image)).itertext()
        ((ticket, item, line),) = world.rows("select ticket_id, item_id, first_line from lineage")
        shown = records.metadata("tickets")["preview"].replace("\\_", "_")
        assert ticket in shown and f"{item} → session s2 → {script.path}:{line}" in shown
        assert r"Uploads \<b>stall\</b> \| always" in records.metadata("items")["preview"]


def test_materializing_a_sealed_period_succeeds_changes_nothing_and_says_so(world):
    world.chat("s1", days_ago(1))
    world.night()
    sealed = world.files("rollups/daily/*")
    world.chat("late", days_ago(1) + timedelta(hours=1))
    with recorded(world) as records:
        assert records.materialize("sessions", "items", "patterns", "daily_rollups", first=day(1)).success
        sessions, rollup = records.metadata("sessions"), records.metadata("daily_rollups")
    assert sessions["dagster/partition_row_count"] == 2
    assert "| app | late |" in sessions["preview"]
    assert "nothing was changed. It has late data" in rollup["outcome"]
    assert "### Summary" in rollup["preview"]
    assert world.files("rollups/daily/*") == sealed


@pytest.mark.second_tier
def test_each_check_runs_with_its_asset_and_fails_on_its_fault(world):
    world.stated("s1", days_ago(1), problems=["Uploads stall at the last part (unresolved)"])
    world.night(is_recorded=True)
    rollup = f"rollups/daily/{day(1)}.md"
    world.put(rollup, world.files(rollup)[rollup] + b"x")
    world.put("machines/laptop.json", f'{{"machine": "laptop", "captured_through": "{day(9)}"}}')
    next(world.archive.glob("sessions/*/*.md")).unlink()
    with recorded(world) as records:
        assert records.failed_checks() == set()
        assert records.materialize("tickets", "daily_rollups", "published", first=day(0)).success
        assert records.failed_checks() == {
            ("daily_rollups", "sealed_rollups_are_unchanged"),
            ("tickets", "tickets_have_lineage"),
            ("published", "no_pending_sessions"),
            ("published", "no_unbuilt_partitions"),
            ("published", "no_silent_machines"),
        }
