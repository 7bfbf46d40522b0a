"""What Dagster records of a night is true: which days are green, red or missing, and what its page says."""

import dagster as dg
import pytest

from learnings_assets.defs.jobs import nightly
from learnings_assets.defs.launching import create_run
from learnings_assets.domain.periods import LEVELS
from tests.analysts.test_claude_budget import dearest
from tests.analysts.test_claude_failures import STOPS, answer_all
from tests.defs.records import ASSETS, DAILY, day, recorded
from tests.model import Text
from tests.world import days_ago, git

FAILURE, SUCCESS = dg.DagsterRunStatus.FAILURE, dg.DagsterRunStatus.SUCCESS


def green(*counts):
    return {day(count): "green" for count in counts}


@pytest.mark.second_tier
def test_short_gaps_are_materialized_and_long_ones_are_skipped(world):
    for count in (200, 4, 2):
        world.chat(f"s{count}", days_ago(count))
    world.night(is_recorded=True)
    assert len(world.files("rollups/daily/*")) == 3
    with recorded(world) as records:
        for asset in DAILY:
            assert records.colours(asset) == green(200, 4, 3, 2, 1, 0)
        assert records.failed_checks() == set()

        head = world.head()
        world.night(is_recorded=True)
        assert (world.head(), set(records.last_night()[1])) == (
            head,
            {"transcripts", "changes", "tickets", "memory", "published"},
        )
        world.night("03-11", is_recorded=True)
        assert set(records.last_night()[1]) == ASSETS  # so that freshness holds on a day without sessions


@pytest.mark.second_tier
def test_an_asset_that_was_wiped_in_the_ui_is_green_again_after_a_night(world):
    world.chat("s1", days_ago(1))
    world.night(is_recorded=True)
    with recorded(world) as records:
        records.instance.wipe_assets([dg.AssetKey("items")])
        world.night(is_recorded=True)
        assert records.colours("items") == green(1, 0)


@pytest.mark.second_tier
def test_a_day_that_fails_is_red_with_its_reason_and_the_rest_of_its_range_is_green(world, model):
    for count in (3, 2, 1):
        world.chat(f"s{count}", days_ago(count))
    model.answers["summarize"] = lambda asked: Text("No.", "refusal") if asked.session == "s2" else None
    (failure,) = world.night(may_fail=True, is_recorded=True).failures
    assert "s3.md" in git(world.archive, "ls-files")
    with recorded(world) as records:
        assert records.colours("sessions") == green(3, 1, 0) | {day(2): "red"}
        assert records.metadata("sessions", day(2), "observations") == {"failed": failure}
        for asset in DAILY[1:]:
            assert records.colours(asset) == green(3, 1, 0)
        night, runs = records.last_night()
        assert {asset for asset, run in runs.items() if run.status != SUCCESS} == {"sessions"}
        assert night.status == FAILURE and failure in records.log(runs["sessions"])
        assert f"Error: {failure}" in records.log(night) and runs["sessions"].run_id in records.log(night)

        model.answers.clear()
        world.night(is_recorded=True)
        assert all(records.colours(asset) == green(3, 2, 1, 0) for asset in DAILY)


def test_an_analyst_that_cannot_log_in_makes_every_day_with_sessions_red(world, model):
    for count in (30, 1):
        world.chat(f"s{count}", days_ago(count))
    answer_all(model, STOPS["rejected the key"])
    said = world.cli("run", status=1)
    assert len(model.asked) == 1
    with recorded(world) as records:
        assert records.colours("sessions") == {day(30): "red", day(1): "red", day(0): "green"}
        night, runs = records.last_night()
        assert (night.status, runs["published"].status) == (FAILURE, SUCCESS)
        assert said.stdout.strip() in records.log(night) and said.stderr.strip() in records.log(night)


@pytest.mark.second_tier
@pytest.mark.parametrize(("judgement", "asset"), [("triage", "items"), ("narrate", "daily_rollups")])
def test_a_later_step_that_fails_is_red_on_its_own_days_alone(world, model, judgement, asset):
    for count, project in ((2, "good"), (1, "cursed")):
        world.stated(
            f"s{count}", days_ago(count), f"/code/{project}", incomplete=[f"Finish the {project} page"]
        )
    model.answers[judgement] = lambda asked: Text("No.", "refusal") if "cursed" in asked.prompt else None
    world.night(may_fail=True, is_recorded=True)
    with recorded(world) as records:
        assert records.colours("sessions") == green(2, 1, 0)
        assert records.colours(asset) == green(2, 0) | {day(1): "red"}


@pytest.mark.second_tier
def test_a_day_that_waits_for_budget_loses_its_green_and_the_newest_days_get_the_budget(
    world, model, monkeypatch
):
    world.night("03-02", is_recorded=True)  # which materializes that day, empty
    monkeypatch.setenv("LEARNINGS_DAILY_BUDGET_USD", "0.1")
    model.usage = dearest
    world.chat("old", "03-02 13:00")
    world.chat("new", "03-09")
    world.night("03-10", is_recorded=True)
    assert model.sessions() == ["new"]
    with recorded(world) as records:
        assert records.last_night()[0].status == SUCCESS
        for asset in (*DAILY, "weekly_rollups"):
            assert "2026-03-02" not in records.colours(asset)
            why = records.metadata(asset, "2026-03-02", "observations")["waiting"]
            assert "1 session still to summarize" in why and "daily budget" in why
        assert records.colours("sessions")["2026-03-09"] == "green"
        world.night("03-11", is_recorded=True)
        assert records.colours("daily_rollups")["2026-03-02"] == "green"


@pytest.mark.second_tier
def test_an_error_of_any_kind_stops_no_later_step(world, monkeypatch):
    def fail(*_):
        raise OSError("the disk hiccuped")

    world.chat("s1", days_ago(0))
    monkeypatch.setattr("learnings_assets.pipeline.graph.find_patterns", fail)
    with recorded(world) as records:  # as the schedule launches it
        with pytest.raises(dg.Failure, match="the disk hiccuped"):
            records.definitions.resolve_job_def("nightly").execute_in_process(instance=records.instance)
        assert records.colours("patterns") == {day(0): "red"}
    assert "s1.md" in git(world.archive, "ls-files")


@pytest.mark.second_tier
def test_a_broken_seal_is_on_the_page_of_the_next_night_and_fails_its_check_until_it_is_mended(world):
    world.chat("s1", days_ago(1))
    world.night(is_recorded=True)
    ((path, sealed),) = world.files("rollups/daily/*").items()
    world.put(path, sealed + b"x")
    world.night(is_recorded=True)
    with recorded(world) as records:
        assert f"Warning: {path}: it was changed after it was sealed" in records.log(records.last_night()[0])
        assert records.failed_checks() == {("daily_rollups", "sealed_rollups_are_unchanged")}
        world.put(path, sealed)
        world.night(is_recorded=True)
        assert records.failed_checks() == set()


@pytest.mark.second_tier
def test_a_period_is_not_sealed_while_a_transcript_for_it_lies_unread(world):
    world.chat("s1", days_ago(2))
    world.chat("s2", days_ago(1))
    sealed = "select period, session_count from rollups where level = 'daily' and sealed_at is not null"
    with recorded(world) as records:
        assert records.materialize("sessions", "items", "patterns", first=day(2), last=day(1)).success
        world.chat("synced", days_ago(1))
        assert records.materialize("daily_rollups", first=day(2), last=day(1)).success
        assert world.rows(sealed) == [(day(2), 1)]
        assert records.materialize(*DAILY, first=day(2), last=day(1)).success
    assert world.rows(sealed) == [(day(2), 1), (day(1), 2)]


def test_a_run_that_was_killed_is_closed_by_the_next_night_and_one_from_the_ui_is_not(world):
    with recorded(world) as records:
        job = records.definitions.resolve_job_def(nightly.name)
        killed = create_run(records.instance, job, {}, {})
        older = records.instance.create_run_for_job(job, tags={"learnings/under_lock": "true"})
        waiting = records.instance.create_run_for_job(
            job,
            remote_job_origin=killed.remote_job_origin,
            job_code_origin=dg.reconstructable(a_job).get_python_origin(),
        )
        world.night(is_recorded=True)
        statuses = [records.instance.get_run_by_id(run.run_id).status for run in (killed, older, waiting)]
    assert statuses == [FAILURE, FAILURE, dg.DagsterRunStatus.NOT_STARTED]


def a_job():
    return nightly


@pytest.mark.second_tier
def test_old_runs_are_pruned_and_no_partition_loses_its_status(world, model):
    world.chat("good", "01-04")
    world.chat("bad", "01-05")
    model.answers["summarize"] = lambda asked: Text("No.", "refusal") if asked.session == "bad" else None
    world.night("01-06", may_fail=True, is_recorded=True)
    assets = [*DAILY[:3], *(f"{level}_rollups" for level in LEVELS)]
    with recorded(world) as records:
        before, old_runs = (
            {name: records.colours(name) for name in assets},
            set(records.instance.get_run_ids()),
        )
    assert before["sessions"]["2026-01-05"] == "red"

    world.now = days_ago(0)
    world.cli("backfill", "--from", day(1), "--to", day(0))
    with recorded(world) as records:
        records.instance.wipe_asset_cached_status(list(map(dg.AssetKey, assets)))  # which would hide a loss
        assert {name: records.colours(name) for name in assets} == before
        assert (
            len(old_runs - set(records.instance.get_run_ids())) == 6
        )  # the night, and those without partitions
