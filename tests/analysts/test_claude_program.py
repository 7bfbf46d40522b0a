"""The `claude-cli` transport, with a stand-in for the program and with the real one."""

import json
import os
import subprocess
import sys
import threading
import time

import pytest

from learnings_assets.analysts.claude.program import Program, read_result
from learnings_assets.analysts.claude.transport import Request
from tests.analysts.test_claude_budget import JUDGEMENTS, busy_day, night_command, spent, summarized
from tests.analysts.test_claude_failures import NOVEL, OVERLOADED, STOPS, answer_all, pending
from tests.model import Text, error, summary
from tests.world import days_ago

KEY = "made-up-key-that-would-be-billed"
RESULT = {
    "is_error": False,
    "structured_output": summary() | {"paragraphs": ["Work went on."], "outcomes": [], "decisions": []},
    "total_cost_usd": 0.002,
    "modelUsage": {"sonnet": {"inputTokens": 500, "outputTokens": 100}},
}
NOTES_ITS_CALL = """
import json, os, subprocess, sys
seen = {"arguments": sys.argv, "environment": dict(os.environ)}
seen |= {"stdin": sys.stdin.read(), "files": os.listdir()}
json.dump(seen, open(f"{sys.argv[0]}.{os.getpid()}.json", "w"))
"""
STARTS_A_HELPER = """
helper = subprocess.Popen(["sleep", "600"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
print(os.getpid(), helper.pid, file=open(f"{sys.argv[0]}.pids", "a"), flush=True)
"""


@pytest.fixture
def chosen(monkeypatch):
    monkeypatch.setenv("LEARNINGS_ANALYST", "claude-cli")
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", KEY)


@pytest.fixture
def stand_in(world, chosen, monkeypatch):
    """Writes a program that notes how it was called, and then runs the code."""
    world.chat("s1", "03-09")

    def write(code):
        program = world.folder / "stand-in"
        program.write_text(f"#!{sys.executable} -S{NOTES_ITS_CALL}{code}")
        program.chmod(0o700)
        monkeypatch.setenv("LEARNINGS_CLAUDE_PROGRAM", str(program))

    return write


def calls(world):
    return [json.loads(file.read_text()) for file in world.folder.glob("stand-in.*.json")]


def still_running(world):
    return running((world.folder / "stand-in.pids").read_text().split())


def running(pids):
    states = subprocess.run(
        ["ps", "-o", "stat=", "-p", ",".join(pids)], capture_output=True, text=True
    ).stdout
    return [state for state in states.split() if not state.startswith("Z")]


def test_the_program_gets_the_transcript_on_stdin_and_no_key(world, stand_in, monkeypatch):
    (world.folder / ".env").write_text(f"ANTHROPIC_API_KEY={KEY}\n")
    monkeypatch.chdir(world.folder)
    stand_in(f"print({json.dumps(RESULT)!r})")
    world.night()
    assert world.column("select analyst from sessions") == ["claude-cli"]
    assert world.rows("select distinct cost_usd, input_tokens, output_tokens from calls") == [
        (0.002, 500, 100)
    ]
    assert any("Explain s1" in call["stdin"] for call in calls(world))
    for call in calls(world):
        assert KEY not in json.dumps(call)
        assert not call["files"]
        assert {"--safe-mode", "--no-session-persistence"} <= set(call["arguments"])


@pytest.mark.second_tier
def test_a_program_that_hangs_is_ended_with_its_children_and_counted_at_its_worst(
    world, stand_in, monkeypatch
):
    monkeypatch.setenv("LEARNINGS_CALL_TIMEOUT_SECONDS", "2")
    stand_in(f"{STARTS_A_HELPER}helper.wait()")
    (failure,) = world.night(may_fail=True).failures
    assert "took over 2 seconds" in failure
    assert not still_running(world)
    assert (len(calls(world)), pending(world)) == (1, {"s1": None})
    assert spent(world) > 0.05


def test_a_program_that_answers_leaves_no_child_behind(world, stand_in):
    stand_in(f"{STARTS_A_HELPER}print({json.dumps(RESULT)!r})")
    world.night()
    assert not still_running(world)


@pytest.mark.parametrize("printed", ["Welcome!", "[]", '{"is_error": false, "result": "Hello."}'])
def test_a_program_that_prints_no_answer_leaves_the_session_pending(world, stand_in, printed):
    stand_in(f"print({printed!r})")
    assert len(world.night(may_fail=True).failures) == 1
    assert (len(calls(world)), pending(world)) == (2, {"s1": None})


def test_a_program_too_old_for_the_options_stops_the_analyst(world, stand_in):
    world.chat("s2", "03-09")
    stand_in("sys.exit('unknown option --safe-mode')")
    (failure,) = world.night(may_fail=True).failures
    assert "unknown option --safe-mode" in failure
    assert (len(calls(world)), spent(world)) == (1, 0)


def test_a_program_that_is_killed_may_have_been_charged(world, stand_in):
    stand_in("os.kill(os.getpid(), 9)")
    (failure,) = world.night(may_fail=True).failures
    assert "signal 9" in failure
    assert spent(world) > 0.05


def test_a_missing_program_is_named_and_the_key_is_not_used_instead(world, model, chosen, monkeypatch):
    monkeypatch.setenv("LEARNINGS_CLAUDE_PROGRAM", str(world.folder / "absent"))
    busy_day(world, "03-09")
    (failure,) = world.night(may_fail=True).failures
    assert "was not found" in failure
    assert (model.asked, summarized(world), world.rows("from calls")) == ([], set(), [])


@pytest.mark.second_tier
def test_every_recorded_reply_is_understood(corpus):
    faults = {}
    for file in (corpus / "headless-replies").iterdir():
        text = file.read_text("utf-8")
        printed = (
            [*map(json.loads, text.splitlines())] if file.suffix == ".jsonl" else json.loads(text)["stdout"]
        )
        response = read_result(json.dumps(printed).encode())
        assert bool(response.text) != bool(response.error)
        faults.setdefault(response.fault, set()).add(file.stem)
    assert faults == {
        None: {"success"},
        "halt": {"auth_401", "oauth_401", "no_login", "usage_limit", "usage_limit.stream"},
        "busy": {"overloaded_529", "rate_429"},
        "unusable": {"leading_slash", "no_structured_call", "schema_mismatch", "too_long"},
    }


@pytest.fixture
def subscriber(world, model, client, chosen, monkeypatch):
    monkeypatch.setenv("LEARNINGS_CLAUDE_PROGRAM", str(client))
    monkeypatch.setenv("CLAUDE_CODE_OAUTH_TOKEN", "made-up-login")


@pytest.mark.second_tier
def test_the_real_program_drives_a_whole_night_on_its_login_and_leaves_no_trace(
    world, model, subscriber, user
):
    busy_day(world, days_ago(1))
    (private := world.folder / "private.txt").write_text("not for the model")
    world.script("s3", days_ago(1)).prompt(f"/compact @{private}").reply("No.").save()
    hook = [{"hooks": [{"type": "command", "command": f"touch {world.folder}/hooked"}]}]
    settings = {
        "env": {"ANTHROPIC_API_KEY": KEY},
        "apiKeyHelper": f"echo {KEY}",
        "hooks": {"SessionStart": hook, "SessionEnd": hook},
    }
    (world.claude / "settings.json").write_text(json.dumps(settings))
    (world.claude / "CLAUDE.md").write_text("not for the model")
    transcripts = set(world.claude.rglob("*.jsonl"))

    assert "3 sessions summarized, 2 new items, 2 tickets filed" in world.cli("run").stdout
    assert {asked.judgement for asked in model.asked} == JUDGEMENTS
    for asked in model.asked:
        assert asked.headers["authorization"] == "Bearer made-up-login"
        assert KEY not in json.dumps([asked.headers, asked.body])
        assert "not for the model" not in json.dumps(asked.body)
        assert len(asked.body["tools"]) == 1
    assert {*world.claude.rglob("*.jsonl"), *user.rglob("*.jsonl")} == transcripts
    assert not (world.folder / "hooked").exists()
    assert len(world.rows("from calls")) == len(model.asked)
    assert spent(world) == pytest.approx(model.billed_usd, rel=0.01)


@pytest.mark.second_tier
def test_the_users_settings_change_nothing_in_the_real_programs_request(world, model, subscriber):
    def request():
        Program(os.environ["LEARNINGS_CLAUDE_PROGRAM"], 60, {}).send(
            Request("summarize", "s1", "claude-sonnet-5-6", "Explain it", "key", 4000)
        )
        (asked,) = model.asked
        model.asked.clear()
        return asked.size, {
            name: asked.body[name] for name in asked.body.keys() - {"messages", "metadata", "system"}
        }

    plain = request()
    settings = {
        "language": "Klingon",
        "outputStyle": "Explanatory",
        "fastMode": True,
        "effortLevel": "high",
        "modelSettings": {"claude-sonnet-5-6": {"effortLevel": "xhigh"}},
        "env": {
            "CLAUDE_CODE_EFFORT_LEVEL": "max",
            "CLAUDE_CODE_MAX_OUTPUT_TOKENS": "64000",
            "CLAUDE_CODE_EXTRA_BODY": '{"max_tokens": 99999}',
            "MAX_THINKING_TOKENS": "30000",
        },
    }
    world.claude.mkdir(exist_ok=True)
    (world.claude / "settings.json").write_text(json.dumps(settings))
    assert request() == plain
    assert plain[1]["max_tokens"] == 4000


@pytest.mark.second_tier
def test_the_real_programs_own_retries_stay_within_what_was_held(world, model, subscriber):
    replies = {
        "prose": Text("It went well."),
        "refusal": Text("No.", "refusal"),
        "cut": Text("It we", "max_tokens"),
        "shape": {"answer": 1},
    }
    for name in [*replies, "good"]:
        world.chat(name, "03-09")
    model.answers["summarize"] = lambda asked: replies.get(asked.session)
    model.usage = lambda asked: {"input_tokens": asked.size // 2, "output_tokens": asked.body["max_tokens"]}
    assert len(world.night(may_fail=True).failures) == len(replies)
    assert summarized(world) == {"good"}
    assert spent(world) == pytest.approx(model.billed_usd, rel=0.01)
    held = {}
    for line in b"".join(world.files("ledger/*/*/*-calls.jsonl").values()).splitlines():
        call = json.loads(line)
        assert call["cost_usd"] <= held.setdefault(call["call_id"], call["cost_usd"]), call


@pytest.mark.second_tier
@pytest.mark.parametrize(
    ("answer", "words", "most_calls"),
    [
        (STOPS["rejected the key"], "not logged in", 1),
        (STOPS["usage limit"], "usage limit", 1),
        (STOPS["Check the models"], "cannot use the model", 1),
        (STOPS["cannot be used"], "cannot be used", 1),
        (NOVEL, "new terms", 1),
        (OVERLOADED, "529", 3),
        (error(429, "rate_limit_error", "slow down"), "slow down", 3),
    ],
)
def test_the_real_programs_errors_are_told_plainly(
    world, model, subscriber, pauses, answer, words, most_calls
):
    world.chat("s1", "03-09")
    answer_all(model, answer)
    (failure,) = world.night(may_fail=True).failures
    assert words in failure
    assert world.column("select outcome from calls") == ["failed"] * most_calls


@pytest.mark.second_tier
def test_the_real_program_gives_up_a_hung_call_by_itself_if_we_are_killed(
    world, model, subscriber, monkeypatch
):
    monkeypatch.setenv("LEARNINGS_CALL_TIMEOUT_SECONDS", "10")  # it must also start, on a busy machine
    world.chat("s1", "03-09")
    is_over, orphans = threading.Event(), []

    def hang(_):
        orphans.extend(
            subprocess.run(["pgrep", "-P", str(night.pid)], capture_output=True, text=True).stdout.split()
        )
        night.kill()
        is_over.wait()

    model.answers["summarize"] = hang
    night = subprocess.Popen(night_command(world))
    try:
        assert night.wait() == -9
        assert orphans
        deadline = time.monotonic() + 60
        while running(orphans) and time.monotonic() < deadline:
            time.sleep(0.1)
        assert not running(orphans)
    finally:
        is_over.set()


@pytest.mark.second_tier
def test_the_real_program_without_a_login_does_not_use_the_key(world, model, subscriber, monkeypatch):
    monkeypatch.delenv("CLAUDE_CODE_OAUTH_TOKEN")
    busy_day(world, "03-09")
    (failure,) = world.night(may_fail=True).failures
    assert "/login" in failure
    assert not model.asked
