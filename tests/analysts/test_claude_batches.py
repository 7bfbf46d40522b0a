"""`backfill --batch`: half the price, and never paid twice."""

import json
import subprocess
from datetime import date

import pytest

from learnings_assets.analysts.offline.analyst import OfflineAnalyst
from learnings_assets.pipeline.night import run_night
from learnings_assets.pipeline.plan import Backfill
from learnings_assets.services.batches import run_in_rounds
from learnings_assets.services.status import status
from tests.analysts.test_claude_budget import dearest, spent, summarized
from tests.analysts.test_claude_failures import NOVEL, OVERLOADED, STOPS, pending
from tests.model import CANCELED, EXPIRED, Http, Text, error, summary

BOTH = {"s1", "s2"}


class Killed(BaseException):
    """Nothing on the way out of `run_in_rounds` writes to the ledger, so this is as good as a kill."""


def die(*_):
    raise Killed


@pytest.fixture
def two(world, model, pauses):
    return [world.chat(name, "03-09") for name in sorted(BOTH)]


def batch(world, is_forced=False, on_waiting=lambda: None):
    home, rounds = world.home(), []

    def on_progress(task, *_):
        if task.startswith("Waiting for a batch"):
            rounds.append(task)
            assert len(rounds) < 20
            on_waiting()

    home.report.on_progress = on_progress
    chosen = Backfill(date(2026, 3, 1), date(2026, 3, 10), is_forced, is_batched=True)
    run_in_rounds(home, is_forced, lambda: run_night(home, chosen))
    return home.report


def leave_waiting(world, model):
    model.are_batches_ready = False
    with pytest.raises(Killed):
        batch(world, on_waiting=die)


def assert_paid_once(world, model):
    assert sorted(model.sessions()) == sorted(BOTH)
    assert summarized(world) == BOTH
    assert spent(world) == pytest.approx(model.billed_usd)


@pytest.mark.second_tier
def test_a_forced_batch_killed_before_its_id_is_noted_is_found_and_paid_once_at_half_price(world, model, two):
    world.parts["analyst"] = OfflineAnalyst()
    world.night()
    command = ["backfill", "--from", "2026-03-09", "--to", "2026-03-09", "--batch", "--force"]
    model.usage = lambda _: {"input_tokens": 1000, "output_tokens": 1000}
    model.on_batch = lambda: child.kill()
    child = subprocess.Popen(["learnings", *command])
    assert child.wait() == -9

    assert "2 sessions summarized" in world.cli(*command).stdout
    assert_paid_once(world, model)
    summaries = "select cost_usd, batch_id from calls where judgement = 'summarize'"
    assert world.rows(summaries) == [(0.006, "msgbatch_0")] * 2
    assert world.column("select analyst from sessions") == ["claude-api"] * 2
    assert world.column("select revision from rollups where level = 'daily'") == [2]
    assert not status(world.home())["unfinished_forced_days"]


def test_killed_while_waiting_it_waits_for_the_same_batch_and_gives_each_session_its_result(
    world, model, two
):
    model.answers["summarize"] = lambda asked: summary(overview=f"It was about {asked.session}.")
    leave_waiting(world, model)
    assert not batch(world, on_waiting=lambda: setattr(model, "are_batches_ready", True)).failures
    assert_paid_once(world, model)
    assert all(name in overview for name, overview in world.rows("select session_id, overview from sessions"))
    assert not list(world.home_folder.glob("replies/*"))


@pytest.mark.second_tier
def test_killed_before_submitting_it_submits_once_and_is_not_charged_for_the_first_try(
    world, model, two, monkeypatch
):
    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr("learnings_assets.analysts.claude.api.Api.submit", die)
        batch(world)
    assert world.column("select outcome from calls") == ["batched", "batched"]
    batch(world)
    assert_paid_once(world, model)


@pytest.mark.parametrize("heard", [Http(504, "<html>Timeout</html>"), Http(200, "<html></html>")])
def test_a_batch_that_was_accepted_behind_an_error_is_not_submitted_again(world, model, two, heard):
    model.on_batch, model.are_batches_ready = lambda: heard, False
    (failure,) = batch(world).failures
    assert "Run this again" in failure
    model.on_batch = lambda: None
    batch(world, on_waiting=lambda: setattr(model, "are_batches_ready", True))
    assert_paid_once(world, model)


def test_a_batch_that_is_turned_down_stops_and_holds_no_money(world, model, two):
    model.before_batch = lambda: STOPS["rejected the key"]
    (failure,) = batch(world).failures
    assert "rejected the key" in failure
    assert (spent(world), pending(world)) == (0, dict.fromkeys(BOTH))


def test_the_nightly_does_not_wait_for_a_batch_and_takes_its_results_in_later(world, model, two, pauses):
    leave_waiting(world, model)
    world.chat("new", "03-10 08:00")
    assert "in a batch" in world.night().delays[0]
    assert (summarized(world), pauses) == ({"new"}, [])
    assert not world.rows("from rollups where sealed_at is not null")
    assert status(world.home())["spending"][0]["batched_count"] == 2

    model.are_batches_ready = True
    assert not world.night("03-11").delays
    assert sorted(model.sessions()) == ["new", "s1", "s2"]
    assert summarized(world) == BOTH | {"new"}
    assert spent(world) == pytest.approx(model.billed_usd)


@pytest.mark.second_tier
def test_it_goes_on_when_a_nightly_has_taken_in_its_results(world, model, two):
    world.night()
    model.asked.clear()
    model.answers["summarize"] = lambda _: summary(overview="Told anew.")
    batch(world, is_forced=True, on_waiting=world.night)
    assert world.column("select overview from sessions") == ["Told anew."] * 2
    assert sorted(model.sessions()) == sorted(BOTH)


def test_a_session_that_grows_meanwhile_pays_only_for_its_new_turns(world, model, two):
    leave_waiting(world, model)
    two[0].prompt("Explain more").reply("There is more.").save()
    world.night()
    model.are_batches_ready = True
    world.night()
    assert sorted(model.sessions()) == ["more", "s1", "s2"]
    assert world.rows("select session_id, prompt_count from sessions") == [("s1", 2), ("s2", 1)]


def test_the_days_of_one_session_take_a_batch_each(world, model, pauses):
    script = world.chat("first", "03-08")
    script.jump(script.at.replace(day=9)).prompt("Explain second").reply("So.").save()
    batch(world)
    assert (model.sessions(), len(model.batches)) == (["first", "second"], 2)
    assert len(world.rows("from sessions")) == 2


def test_batches_stay_within_the_budget(world, model, pauses, monkeypatch):
    monkeypatch.setenv("LEARNINGS_DAILY_BUDGET_USD", "0.2")
    for number in range(20):
        world.chat(f"s{number}", "03-09")
    model.usage = dearest
    (delay,) = batch(world).delays
    assert "daily budget" in delay
    assert 0.1 < model.billed_usd <= 0.2
    assert summarized(world) == set(model.sessions())


def test_a_request_that_the_api_lost_is_sent_again_and_never_parked(world, model, two):
    results = [EXPIRED, OVERLOADED, EXPIRED]
    model.answers["summarize"] = lambda asked: results.pop() if asked.session == "s1" else None
    (failure,) = batch(world).failures
    assert "Run this again" in failure
    assert sorted(model.sessions()) == ["s1", "s1", "s1", "s2"]
    assert pending(world) == {"s1": None}
    assert world.column("select outcome from calls where subject like 's1%'") == ["failed"] * 3
    assert spent(world) == pytest.approx(model.billed_usd)


@pytest.mark.parametrize("result", [CANCELED, error(402, "billing_error", "Add funds")])
def test_a_request_that_was_cancelled_or_not_paid_for_is_not_sent_again(world, model, two, result):
    model.answers["summarize"] = lambda asked: result if asked.session == "s1" else None
    assert len(batch(world).failures) == 1
    assert (len(model.batches), pending(world)) == (1, {"s1": None})


@pytest.mark.parametrize("result", [STOPS["api_workspace_id"], NOVEL])
def test_a_batch_that_fails_for_the_whole_account_stops_and_parks_nothing(world, model, two, result):
    model.answers["summarize"] = lambda _: result
    (failure,) = batch(world).failures
    assert json.loads(result.body)["error"]["message"] in failure
    assert (len(model.batches), world.column("select outcome from calls")) == (1, ["failed"] * 2)


def test_a_session_that_batches_keep_failing_on_is_parked_and_named(world, model, two):
    results = [Text("No.", "refusal"), Text("Hm."), error(400, "invalid_request_error", "too long")]
    model.answers["summarize"] = lambda asked: results.pop() if asked.session == "s1" else None
    report = batch(world)
    assert model.sessions().count("s1") == 3
    assert [line for line in report.warnings if "s1" in line and "parked" in line]
    assert pending(world).keys() == {"s1"}


def test_a_batch_that_is_gone_stays_counted_and_its_sessions_are_summarized(world, model, two):
    leave_waiting(world, model)
    model.batches.clear()
    assert "gone" in world.night().warnings[0]
    assert summarized(world) == BOTH
    assert spent(world) > model.billed_usd
