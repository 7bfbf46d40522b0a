"""What the Claude analyst spends, against what the server billed."""

import subprocess
import sys
import threading
from datetime import date, timedelta

import pytest

from learnings_assets.analysts.claude.budget import Budget
from learnings_assets.domain.errors import DeferredError
from learnings_assets.services.dry_run import dry_run
from learnings_assets.services.status import status
from tests.model import Text
from tests.world import days_ago, git

JUDGEMENTS = {"summarize", "triage", "patterns", "narrate", "classify"}


def busy_day(world, when):
    """Two sessions that need all five judgements between them."""
    for name, left in (("s1", "Add a retry to the uploader"), ("s2", "Describe the export format")):
        script = world.script(name, when).prompt(f"Explain {name}").shell("frobnicate --all", "ok")
        script.reply(f"TODO {left}").save()


def spent(world):
    return world.column("select sum(cost_usd) from calls")[0]


def summarized(world):
    return set(world.column("select session_id from sessions"))


def dearest(asked):
    """As much as the API could charge for the request."""
    sent = len((asked.prompt + asked.body["system"][0]["text"]).encode())
    return {"input_tokens": 0, "cache_creation_input_tokens": sent, "output_tokens": asked.body["max_tokens"]}


@pytest.mark.second_tier
def test_a_backlog_of_500_sessions_stays_under_a_small_budget(world, model):
    for number in range(500):
        world.chat(f"s{number:03}", days_ago(10 - number // 50) + timedelta(minutes=number % 50))
    model.usage = dearest
    model.answers["summarize"] = lambda asked: (
        Text("Hm.") if asked.session[-1] in "27" and model.sessions().count(asked.session) == 1 else None
    )
    budget = {"LEARNINGS_DAILY_BUDGET_USD": "1"}
    done = world.cli("run", **budget)

    assert 0.7 < model.billed_usd <= 1
    assert spent(world) == pytest.approx(model.billed_usd)
    assert len(model.sessions()) > len(set(model.sessions())) > 5
    assert min(model.sessions()) > "s470"
    assert not world.rows("from rollups where sealed_at is not null")
    assert done.stderr.count("daily budget of $1.00") == 1
    told = world.cli("status", **budget).stdout
    assert f"{500 - len(summarized(world))} sessions to summarize" in told
    assert "daily budget of $1.00" in told


@pytest.mark.second_tier
def test_the_budget_is_for_the_day_and_the_next_day_goes_on(world, model, monkeypatch):
    monkeypatch.setenv("LEARNINGS_DAILY_BUDGET_USD", "0.2")
    monkeypatch.setenv("LEARNINGS_PARALLEL_CALLS", "1")
    for day in range(2, 8):
        world.chat(f"s{day}", f"03-0{day}")
    model.usage = dearest
    world.night("03-10 03:00")
    world.night("03-10 23:00")
    assert model.sessions() == ["s7", "s6", "s5"]
    assert world.column("select distinct level from rollups where sealed_at is not null") == ["daily"]

    assert not world.night("03-11").delays
    assert model.sessions()[3:] == ["s4", "s3", "s2"]
    assert world.column(
        "select session_count from rollups where level = 'weekly' and sealed_at is not null"
    ) == [6]
    assert all(usd <= 0.2 for usd in world.column("select sum(cost_usd) from calls group by day"))


def test_a_budget_of_nothing_calls_nothing(world, model, monkeypatch):
    monkeypatch.setenv("LEARNINGS_DAILY_BUDGET_USD", "0")
    busy_day(world, "03-09")
    (delay,) = world.night().delays
    assert "daily_budget_usd" in delay
    assert (model.asked, summarized(world)) == ([], set())


def test_a_session_too_dear_for_any_day_says_so_and_lets_the_others_pass(world, model, monkeypatch):
    monkeypatch.setenv("LEARNINGS_DAILY_BUDGET_USD", "0.15")
    world.chat("small", "03-08")
    script = world.chat("large", "03-09")
    for turn in range(20):
        script.prompt(f"Step {turn}: " + "go on " * 500).reply("Done.").save()
    (delay,) = world.night().delays
    assert summarized(world) == {"small"}
    assert "more than the whole daily budget" in delay


def test_a_call_waits_for_the_money_that_others_hold_and_do_not_use():
    today, budget = date(2026, 3, 10), Budget(1, [])
    first, held = budget.hold(today, "triage", 0.7), []
    second = threading.Thread(target=lambda: held.append(budget.hold(today, "triage", 0.7)))
    second.start()
    second.join(0.1)
    assert not held
    budget.settle(first, 0.1)
    second.join()
    budget.settle(held[0], 0.7)
    with pytest.raises(DeferredError):
        budget.hold(today, "triage", 0.3)


@pytest.mark.second_tier
def test_a_call_cut_short_by_a_kill_counts_at_its_worst(world, model, monkeypatch):
    monkeypatch.setenv("LEARNINGS_DAILY_BUDGET_USD", "0.1")
    world.chat("s1", "03-09")
    model.usage = dearest
    model.answers["summarize"] = lambda asked: child.kill()
    child = subprocess.Popen(night_command(world))
    assert child.wait() == -9

    assert world.night().delays
    assert model.sessions() == ["s1"]
    ((outcome, cost),) = world.rows("select outcome, cost_usd from calls")
    assert outcome == "started"
    assert cost >= model.billed_usd > 0


def night_command(world, then=""):
    night = f"import pathlib, sys, tests.world as w; w.World(pathlib.Path(sys.argv[1])).night(); {then}"
    return [sys.executable, "-c", night, world.folder]


def test_a_gateway_that_reports_no_tokens_is_not_free(world, model):
    world.chat("s1", "03-09")
    model.usage = lambda asked: {"input_tokens": 0, "output_tokens": 0}
    world.night()
    assert summarized(world) == {"s1"}
    assert world.column("select min(cost_usd) from calls")[0] > 0


def test_calls_run_side_by_side_up_to_the_setting(world, model, monkeypatch):
    monkeypatch.setenv("LEARNINGS_PARALLEL_CALLS", "3")
    for number in range(10):
        world.chat(f"s{number}", "03-09")
    three = threading.Barrier(3, timeout=30)

    def answer(asked):
        if len(model.asked) > 1:  # the first goes alone
            three.wait()

    model.answers["summarize"] = answer
    world.night()
    assert (model.most_at_once, len(summarized(world))) == (3, 10)


def test_requests_have_a_schema_a_cached_system_text_and_their_judgements_model(world, model, monkeypatch):
    monkeypatch.setenv("LEARNINGS_TRIAGE_MODEL", "claude-opus-5-6")
    busy_day(world, "03-09")
    world.night()
    assert {(asked.judgement, asked.body["model"]) for asked in model.asked} == {
        ("summarize", "claude-sonnet-5-6"),
        ("triage", "claude-opus-5-6"),
        ("patterns", "claude-sonnet-5-6"),
        ("narrate", "claude-haiku-5-5"),
        ("classify", "claude-haiku-5-5"),
    }
    for asked in model.asked:
        assert asked.body["output_config"]["format"]["type"] == "json_schema"
        assert asked.body["system"][-1]["cache_control"] == {"type": "ephemeral"}
    first, second = model.of("summarize")
    assert first.body["system"] == second.body["system"]


def test_the_ledger_holds_the_usage_of_every_call(world, model):
    busy_day(world, "03-09")
    usage = {"input_tokens": 700, "cache_creation_input_tokens": 50, "cache_read_input_tokens": 2000}
    model.usage = lambda asked: usage | {"output_tokens": 90}
    world.night()
    used = "select input_tokens, cache_write_tokens, cache_read_tokens, output_tokens from calls"
    assert world.rows(used) == [(700, 50, 2000, 90)] * len(model.asked)
    assert set(world.column("select judgement from calls")) == JUDGEMENTS
    (machine,) = status(world.home())["spending"]
    assert machine["today_usd"] == pytest.approx(model.billed_usd, abs=1e-6)
    assert (machine["call_count"], machine["output_tokens"]) == (len(model.asked), 90 * len(model.asked))


@pytest.mark.second_tier
def test_each_machine_has_its_own_budget_and_status_adds_them_up(world, model, monkeypatch):
    monkeypatch.setenv("LEARNINGS_DAILY_BUDGET_USD", "0.1")
    model.usage = dearest
    for machine in ("desk", "laptop"):
        monkeypatch.setenv("LEARNINGS_MACHINE", machine)
        world.chat(machine, "03-09")
        world.night()
    assert model.sessions() == ["desk", "laptop"]
    found = status(world.home())
    assert [row["machine"] for row in found["spending"]] == ["desk", "laptop"]
    assert found["spent_today_usd"] == pytest.approx(model.billed_usd, abs=1e-5)
    assert found["spent_today_usd"] > 0.1
    assert f"${model.billed_usd:.2f} in all" in world.cli("status").stdout


def test_a_model_of_unknown_price_is_not_called_until_it_has_one(world, model, monkeypatch):
    monkeypatch.setenv("LEARNINGS_SUMMARIZE_MODEL", "novel")
    world.chat("s1", "03-09")
    (failure,) = world.night(may_fail=True).failures
    assert "'novel' is unknown" in failure
    assert not model.asked

    monkeypatch.setenv("LEARNINGS_PRICES", "{novel = [0, 100]}")
    world.night()
    assert world.column("select cost_usd from calls where model = 'novel'") == [0.03]


def everything(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.name != "lock"}


def test_a_dry_run_gives_calls_tokens_and_dollars_and_changes_nothing(world, model):
    world.chat("s0", "03-01")
    world.night()
    busy_day(world, "03-09")
    before, calls = everything(world.folder), len(model.asked)
    told = world.cli("run", "--dry-run", ANTHROPIC_API_KEY="").stdout
    assert "summarize (claude-sonnet-5-6): 2 calls, " in told
    assert " tokens in and " in told
    assert "of $5.00 left" in told
    assert (everything(world.folder), len(model.asked)) == (before, calls)
    assert not git(world.archive, "status", "--porcelain")


def test_a_dry_run_foresees_the_calls_that_are_then_made(world, model):
    for number in range(3):
        world.stated(f"s{number}", "03-09", problems=[f"Upload {number} stalls (unresolved)"])
        world.chat(f"c{number}", "03-09")
    foreseen = dry_run(world.home()).estimates
    assert not world.home_folder.exists()
    world.night()
    made = dict(world.rows("select judgement, count(*) from calls group by all"))
    assert {estimate.judgement: estimate.call_count for estimate in foreseen} == made
    assert 0.5 < sum(e.input_tokens for e in foreseen) / sum(a.size / 4 for a in model.asked) < 2


@pytest.mark.second_tier
def test_a_key_lying_about_is_no_choice_of_an_analyst(world, model, monkeypatch):
    monkeypatch.delenv("LEARNINGS_ANALYST")
    busy_day(world, days_ago(1))
    world.home_folder.mkdir()
    for folder in (world.folder, world.home_folder):
        (folder / ".env").write_text("ANTHROPIC_API_KEY=made-up-key\nLEARNINGS_ANALYST=claude-api\n")
    monkeypatch.chdir(world.folder)
    world.cli("run")
    assert world.column("select analyst from sessions") == ["offline", "offline"]
    assert not model.asked


def test_a_night_with_nothing_to_ask_does_not_import_the_sdk(world, model):
    world.chat("s1", "03-09")
    world.night()
    done = subprocess.run(night_command(world, "print('anthropic' in sys.modules)"), capture_output=True)
    assert done.stdout == b"False\n", done.stderr
