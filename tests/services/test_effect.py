"""Whether memory helps: a planted effect is found, and none is claimed where there is none."""

import random
from datetime import timedelta
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.effect import FIXES, Truth, ever_claims, history
from learnings_assets.domain.evaluation.effect import Fix, Trial, compare, measure
from learnings_assets.domain.evaluation.effect_text import nothing_to_compare
from learnings_assets.domain.evaluation.intervals import difference_of_means, difference_of_shares
from learnings_assets.services.catch_up import catch_up
from learnings_assets.services.effect import effect_of_memory
from tests.pipeline.test_memory import told
from tests.world import at

ERROR = "ModuleNotFoundError: No module named 'invoice_codec'"
TESTS = "pytest tests/test_invoices.py"


def struggle(script, call_count):
    """Meets the error, and is past it after so many calls."""
    script.shell(TESTS, ERROR, 1)
    for number in range(call_count - 2):
        script.tool("Read", {"file_path": f"src/part{number}.py"})
    return script.shell("pip install invoice-codec", "Installed").shell(TESTS, "3 passed")


@pytest.fixture
def taught(world, monkeypatch):
    """A home that remembers the fix, and whose hooks go by the world's clock."""
    struggle(world.script("first", "03-01").prompt("Test"), 12).save()
    catch_up(world.home())
    clock = SimpleNamespace(time=lambda: world.now.timestamp(), strftime=lambda *_: "2026-03", gmtime=float)
    monkeypatch.setattr("learnings_assets.recall.log.time", clock)
    return world


def measured(world):
    world.now = at("03-10")
    catch_up(home := world.home())
    with home.published() as tables:
        return effect_of_memory(home, tables)


def live(world, session_count, calls_with_memory, calls_without):
    """Sessions whose course depends on whether the real hook gave them the fix."""
    dice = random.Random(1)
    for number in range(session_count):
        world.now = at("03-02") + timedelta(hours=number)
        script = world.script(f"{dice.getrandbits(64):016x}", world.now).prompt("Test")
        told(world, session_id=script.session_id)
        if dice.random() < 0.6:
            has_memory = "invoice-codec" in told(world, "PostToolUseFailure", script.session_id, error=ERROR)
            struggle(script, (calls_with_memory if has_memory else calls_without) + dice.randrange(4))
        script.reply("Done.").save()


@pytest.mark.parametrize(("calls_with_memory", "finding"), [(2, "helps"), (9, "no clear effect")])
def test_from_transcripts_and_hooks_to_a_finding(taught, monkeypatch, calls_with_memory, finding):
    monkeypatch.setenv("LEARNINGS_HOLDOUT_SHARE", "0.5")
    live(taught, 60, calls_with_memory, 9)
    found = measured(taught)
    assert (found.recovery.finding, found.recurrence.finding) == (finding, "no clear effect")
    assert found.recurrence.told_count + found.recurrence.withheld_count == 60
    assert found.recovery.change.low < (calls_with_memory + 1.5) / 10.5 - 1 < found.recovery.change.high
    printed = taught.cli("memory", "effect").stdout
    assert f"Tool calls to recover: {finding}." in printed and "95% interval" in printed


def test_before_and_after_is_counted_and_called_no_proof(taught):
    assert "no session has begun with the 1 remembered fix" in nothing_to_compare(measured(taught))
    struggle(taught.script("untold", "03-02").prompt("Test"), 8).save()
    taught.chat("calm", "03-03")
    for name, day in (("quick", "03-04"), ("stuck", "03-05"), ("reader", "03-06")):
        taught.now = at(day)
        assert told(taught, session_id=name) and told(taught, "PostToolUseFailure", name, error=ERROR)
    quick = taught.script("quick", "03-04").prompt("Test").shell(TESTS, ERROR, 1).edit("setup.py")
    quick.shell(TESTS.replace("tests/", "/code/app/tests/"), "3 passed").save()
    taught.script("stuck", "03-05").prompt("Test").shell(f"{TESTS} | tail", ERROR).shell(
        f"{TESTS} | tail", "SyntaxError: invalid syntax"
    ).save()
    taught.script("reader", "03-06").prompt("Look").shell("cat old.log", ERROR).save()
    struggle(taught.script("elsewhere", "03-06", "/code/other").prompt("Test"), 3).save()
    measured(taught)
    shown = taught.json("memory", "effect", "--project", "app")
    (fix,) = shown["fixes"]
    before = {"chance_count": 2, "recurrence_count": 1, "recoveries": [12, 8], "median_calls": 10}
    after = {"chance_count": 3, "recurrence_count": 2, "recoveries": [2, None], "median_calls": 2}
    assert (fix["before"], fix["after"], fix["told_count"]) == (before, after, 3)
    assert (shown["pooled"]["before"], shown["pooled"]["after"]) == (before, after)
    assert {one["finding"] for one in shown["holdout"].values()} == {"too little data"}
    printed = taught.cli("memory", "effect").stdout
    assert all(said in printed for said in ("no proof", "too little data", "no holdout", "never in 1 try"))


def test_with_nothing_remembered_there_is_too_little_data(world):
    world.chat("s1", "03-09")
    world.night()
    assert world.cli("memory", "effect").stdout.startswith("Too little data")


@pytest.mark.parametrize(
    ("truth", "findings"),
    [
        (Truth(recurrence=0.3), ["helps", "no clear effect"]),
        (Truth(recovery=0.3), ["no clear effect", "helps"]),
        (Truth(recurrence=2, recovery=2.5), ["harms", "harms"]),
    ],
)
def test_a_planted_effect_is_found(truth, findings):
    for seed in range(10):
        assert [one.finding for one in compare(FIXES, history(seed, 20, truth))] == findings


def test_none_is_claimed_where_there_is_none_however_often_one_looks():
    assert sum(ever_claims(history(seed, 10, Truth())) for seed in range(60)) <= 3


def test_an_error_that_fades_by_itself_looks_good_before_and_after_and_is_no_claim():
    trials = [Trial("app", n, {"fix": 9} if n % 2 else {}) for n in range(1, 100)]
    trials += [Trial("app", n, {}, is_logged=True) for n in range(100, 200)]
    found = measure([Fix("fix", "app", 0)], trials)
    assert found.pooled.has_enough_data and found.pooled.after.share == 0 < found.pooled.before.share
    assert found.recurrence.finding == found.recovery.finding == "too little data"


def test_before_and_after_agree_where_only_an_error_brings_its_fix_and_nothing_changes():
    dice, fixes, trials = random.Random(1), [Fix(str(n), "app", 0) for n in range(400)], []
    for number in range(1, 400):
        errors = {fix.id: 2 for fix in fixes if dice.random() < 0.005}
        trials.append(Trial("app", number, errors, is_logged=number > 200, offered=frozenset(errors)))
    pooled = measure(fixes, trials).pooled
    assert (pooled.before.share, pooled.after.share) == pytest.approx((0.005, 0.005), rel=0.15)


def test_keeping_easy_errors_away_does_not_pass_for_slower_recovery():
    dice, trials = random.Random(1), []
    for number in range(1, 2400):
        is_withheld = dice.random() < 0.5
        errors = {"easy": dice.randint(1, 3)} if dice.random() < (0.15 if is_withheld else 0.03) else {}
        errors |= {"hard": dice.randint(10, 30)} if dice.random() < 0.05 else {}
        trials.append(Trial("app", number, errors, True, is_withheld, 0.5))
    found = compare([Fix("easy", "app", 0), Fix("hard", "app", 0)], trials)
    assert [one.finding for one in found] == ["helps", "no clear effect"]


SAMPLES = st.lists(st.tuples(st.booleans(), st.sampled_from([1.25, 2, 5])), min_size=1)


@given(SAMPLES, SAMPLES)
def test_an_interval_holds_its_estimate_and_mirrors(one, other):
    forth, back = (difference_of_shares(*pair, 0.05).interval for pair in ((one, other), (other, one)))
    assert -1.001 < forth.low <= forth.estimate <= forth.high < 1.001
    assert (forth.low, forth.high) == pytest.approx((-back.high, -back.low))


VALUES = st.lists(st.integers(0, 50), min_size=2, max_size=5)


@given(st.lists(st.tuples(VALUES, VALUES), min_size=1, max_size=4), st.integers(-9, 9))
def test_a_difference_of_means_follows_a_shift_and_ignores_a_stratums_level(strata, shift):
    moved = [([x + shift + n for x in one], [x + n for x in other]) for n, (one, other) in enumerate(strata)]
    before, after = (difference_of_means(given, 0.05).interval for given in (strata, moved))
    assert (after.low, after.high) == pytest.approx((before.low + shift, before.high + shift), abs=1e-6)
