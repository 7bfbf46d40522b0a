"""What comes of replies that are no answer, and of an API that will not serve."""

import json
from types import SimpleNamespace

import pytest

from benchmarks import answers
from learnings_assets.analysts.claude.api import Api
from learnings_assets.analysts.claude.transport import Request
from learnings_assets.domain.ledger import Call
from learnings_assets.pipeline.plan import Backfill
from learnings_assets.services.dry_run import dry_run
from learnings_assets.services.status import status
from learnings_assets.settings import Settings
from tests.analysts.test_claude_budget import busy_day, summarized
from tests.model import PINGS, Http, Text, error, item, stream, summary
from tests.world import days_ago

BAD_REPLIES = {
    "refusal": Text("I will not.", "refusal"),
    "cut off": Text(json.dumps(summary())[:40], "max_tokens"),
    "cut off unannounced": Text(json.dumps(summary())[:40]),
    "prose": Text("Here is a summary of the session."),
    "html": Http(200, "<html>Sign in</html>", {"content-type": "text/html"}),
    "html as json": Http(200, "<html>Sign in</html>"),
    "no content": Text(""),
    "no body": Http(200),
    "notice": summary(overview="You've hit your limit for today"),
    "too long": error(400, "invalid_request_error", "prompt is too long"),
}
STOPS = {
    "rejected the key": error(401, "authentication_error", "invalid x-api-key"),
    "usage limit": error(400, "invalid_request_error", "Your credit balance is too low"),
    "Check the models": error(404, "not_found_error", "model: claude-sonnet-5-6"),
    "api_workspace_id": error(400, "invalid_request_error", "anthropic-workspace-id is required"),
    "cannot be used": error(400, "invalid_request_error", "This organization has been disabled."),
    "holds for 60 minutes": error(429, "rate_limit_error", "slow down", retry_after="3600"),
}
OVERLOADED = error(529, "overloaded_error", "Overloaded")
NOVEL = error(400, "invalid_request_error", "Accept the new terms first")
BEGINNING = {"type": "message_start", "message": {"content": [], "usage": {"input_tokens": 5}}}


def pending(world):
    return {row["session_id"]: row["parked"] for row in status(world.home())["pending_sessions"]}


def answer_all(model, answer):
    model.answers = dict.fromkeys(
        ("summarize", "triage", "patterns", "narrate", "classify"), lambda _: answer
    )


@pytest.mark.second_tier
def test_a_bad_reply_leaves_its_file_alone_and_its_turns_pending_until_it_is_parked(world, model):
    replies = {name.replace(" ", "-"): reply for name, reply in BAD_REPLIES.items()}
    scripts = [world.chat(name, "03-10 08:00") for name in replies]
    world.night()
    before = world.files("sessions/*/*")
    for number, script in enumerate(scripts):
        script.prompt(f"Explain {script.session_id}").reply("More to it.").save()
        world.chat(f"good{number}", script.at)
    model.asked.clear()
    model.answers["summarize"] = lambda asked: replies.get(asked.session)

    assert len(world.night(may_fail=True).failures) == len(replies)
    assert pending(world) == dict.fromkeys(replies)
    assert len(summarized(world)) == 2 * len(replies)
    for _ in range(2):
        world.night(may_fail=True)
    world.night()
    assert {name: model.sessions().count(name) for name in replies} == dict.fromkeys(replies, 3)
    assert all(pending(world)[name] for name in replies)
    assert before.items() <= world.files("sessions/*/*").items()


@pytest.mark.second_tier
def test_a_parked_session_holds_up_no_seal_and_force_tries_it_again(world, model):
    world.chat("good", days_ago(2))
    world.chat("bad", days_ago(2))
    world.now, day = days_ago(0), days_ago(2).date()
    model.answers["summarize"] = lambda asked: Text("Hm.") if asked.session == "bad" else None
    sealed = "select revision, session_count from rollups where level = 'daily' and sealed_at is not null"
    world.night(may_fail=True)
    assert not world.rows(sealed)
    assert "parked" in world.night().warnings[0]
    assert world.rows(sealed) == [(1, 1)]
    assert "not the JSON" in pending(world)["bad"]

    forced = Backfill(day, day, is_forced=True)
    assert [e.call_count for e in dry_run(world.home(), forced).estimates if e.judgement == "summarize"] == [
        2
    ]
    model.answers.clear()
    world.night(backfill=forced)
    assert world.rows(sealed) == [(2, 2)]
    assert not pending(world)


def test_a_reply_that_was_cut_off_is_asked_for_again_with_more_room(world, model):
    script = world.chat("s1", "03-09")
    for turn in range(15):
        script.prompt(f"Step {turn}: " + "go on " * 500).reply("Done.").save()
    model.answers["summarize"] = lambda _: BAD_REPLIES["cut off"] if len(model.asked) == 1 else None
    world.night()
    assert [asked.body["max_tokens"] for asked in model.of("summarize")] == [16_000, 48_000]
    assert all(asked.body["stream"] for asked in model.of("summarize"))
    assert summarized(world) == {"s1"}


def test_the_parts_of_a_long_session_that_were_answered_are_not_paid_for_again(world, model):
    script = world.chat("s1", "03-09")
    for turn in range(35):
        script.prompt(f"Step {turn}: " + "go on " * 500).reply("Done.").save()
    model.answers["summarize"] = lambda asked: BAD_REPLIES["refusal"] if "Step 34" in asked.prompt else None
    world.night(may_fail=True)
    assert not summarized(world)
    model.answers.clear()
    world.night()
    assert ["Step 34" in asked.prompt for asked in model.of("summarize")] == [False, True, True]
    assert not list(world.home_folder.glob("replies/*"))


def test_other_judgements_that_keep_failing_are_given_up_and_the_day_is_sealed(world, model):
    busy_day(world, "03-09")
    answer_all(model, BAD_REPLIES["prose"])
    del model.answers["summarize"]
    world.night(may_fail=True)
    assert summarized(world) == {"s1", "s2"}
    world.night(may_fail=True)
    assert world.rows("from rollups where level = 'daily' and sealed_at is not null")
    assert max(world.column("select count(*) from calls group by judgement, subject")) == 3


def test_nothing_but_bad_replies_stops_the_analyst(world, model):
    for number in range(40):
        world.chat(f"s{number}", "03-09")
    answer_all(model, BAD_REPLIES["prose"])
    assert "call after call failed" in " ".join(world.night(may_fail=True).failures)
    assert len(set(model.sessions())) < 15


@pytest.mark.parametrize("words", STOPS)
def test_what_no_retry_would_cure_stops_at_the_first_call(world, model, words):
    busy_day(world, "03-09")
    answer_all(model, STOPS[words])
    (failure,) = world.night(may_fail=True).failures
    assert words in failure
    assert len(model.asked) == 1
    assert pending(world) == {"s1": None, "s2": None}
    assert world.column("select cost_usd from calls") == [0]


@pytest.mark.second_tier
def test_a_bad_key_is_one_plain_line_and_exit_1(world, model):
    busy_day(world, days_ago(1))
    answer_all(model, STOPS["rejected the key"])
    said = world.cli("run", status=1).stderr.splitlines()
    notices = [line for line in said if line.startswith(("Error", "Warning", "Pending"))]
    (error,) = (line for line in notices if "words alone" not in line)  # tests download no embedding model
    assert error.startswith("Error: The API rejected the key (invalid x-api-key). Check ANTHROPIC_API_KEY")
    assert (len(model.asked), summarized(world)) == (1, set())
    assert "rejected the key" in status(world.home())["left_undone"][0]


@pytest.mark.parametrize(
    ("variable", "value"), [("ANTHROPIC_API_KEY", ""), ("ANTHROPIC_BASE_URL", "http://127.0.0.1:port")]
)
def test_a_missing_key_or_a_garbled_address_is_named(world, model, monkeypatch, variable, value):
    monkeypatch.setenv(variable, value)
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", "another-made-up-credential")
    busy_day(world, "03-09")
    (failure,) = world.night(may_fail=True).failures
    assert variable in failure
    assert (model.asked, summarized(world), world.rows("from calls")) == ([], set(), [])


def test_a_limit_reached_in_mid_run_keeps_what_was_paid_for(world, model):
    for number in range(20):
        world.chat(f"s{number}", "03-09")
    model.answers["summarize"] = lambda asked: STOPS["usage limit"] if asked in model.asked[3:] else None
    (failure,) = world.night(may_fail=True).failures
    assert "usage limit" in failure
    assert len(summarized(world)) == 3
    assert len(model.asked) <= 3 + 4  # those that were under way


def test_a_busy_api_is_asked_again_after_the_wait_that_it_names(world, model, pauses):
    world.chat("s1", "03-09")
    answers = [error(429, "rate_limit_error", "slow down", retry_after="7"), OVERLOADED, None]
    model.answers["summarize"] = lambda _: answers.pop(0)
    world.night()
    assert pauses == [7, 2]
    outcomes = "select outcome, cost_usd > 0 from calls where judgement = 'summarize' order by all"
    assert world.rows(outcomes) == [("answered", True), ("failed", False), ("failed", False)]


def test_an_outage_ends_the_night_early_and_parks_nothing(world, model, pauses):
    for number in range(20):
        world.chat(f"s{number}", "03-09")
    answer_all(model, OVERLOADED)
    assert "529" in world.night(may_fail=True).failures[0]
    assert len(model.asked) <= 3 * (3 + 4)
    assert list(pending(world).values()) == [None] * 20


def test_an_api_that_cannot_be_reached_costs_nothing(world, model, pauses):
    world.chat("s1", "03-09")
    model.close()
    (failure,) = world.night(may_fail=True).failures
    assert "cannot be reached" in failure
    assert world.column("select cost_usd from calls") == [0, 0, 0]


def test_a_rejection_in_unknown_words_counts_only_where_the_model_answers_others(world, model, monkeypatch):
    monkeypatch.setenv("LEARNINGS_PARALLEL_CALLS", "1")
    for number in range(4):
        world.chat(f"s{number}", f"03-09 0{number}:00")
    answer_all(model, NOVEL)
    assert "new terms first). Check the account" in world.night(may_fail=True).failures[-1]
    assert world.column("select outcome from calls") == ["failed"] * 3
    model.answers = {"summarize": lambda asked: NOVEL if asked.session == "s0" else None}
    world.night(may_fail=True)
    assert (pending(world).keys(), len(world.rows("from calls where outcome = 'unusable'"))) == ({"s0"}, 1)


def test_the_workspace_is_sent_and_what_was_parked_for_the_lack_of_it_is_taken_up(world, model, monkeypatch):
    world.chat("s1", "03-09")
    answer_all(model, STOPS["api_workspace_id"])
    world.night(may_fail=True)
    (call,) = world.rows("select day, machine, analyst, judgement, subject, model from calls")
    said = "the API rejected the request (anthropic-workspace-id is required)"
    with (home := world.home()).writing():
        home.ledger.record(Call(f"call-{n}", *call, "key", "unusable", 0, error=said) for n in range(3))
    model.answers.clear()
    monkeypatch.setenv("LEARNINGS_API_WORKSPACE_ID", "wrkspc_01")
    world.night()
    assert (summarized(world), model.asked[-1].headers["anthropic-workspace-id"]) == ({"s1"}, "wrkspc_01")


def test_an_enum_in_other_capitals_is_accepted(world, model):
    world.script("s1", "03-09").prompt("Explain s1").reply("The retry is left").save()
    details = [{"text": "It Stalls", "label": "root Cause"}]
    model.answers["summarize"] = lambda asked: summary(
        item(
            "Discovery",
            "LOW",
            asked.cite("retry is left"),
            details=details,
            category="FACT",
            confidence="Low",
        )
    )
    world.night()
    assert (world.rows("select kind, text from items"), model.sessions()) == ([("discovery", "LOW")], ["s1"])


@pytest.mark.second_tier
def test_a_call_that_always_times_out_is_tried_once_a_run_and_parked(world, model, monkeypatch):
    monkeypatch.setenv("LEARNINGS_CALL_TIMEOUT_SECONDS", "1")
    script = world.chat("s1", "03-09")
    for turn in range(5):
        script.prompt(f"Step {turn}: " + "go on " * 500).reply("Done.").save()
    model.answers["summarize"] = lambda _: PINGS
    for _ in range(3):
        world.night(may_fail=True)
    world.night()
    assert model.sessions() == ["s1"] * 3
    assert "call_timeout_seconds" in pending(world)["s1"]


LONG = Request("summarize", "s1", "claude-sonnet-5-6", "Explain it", "key", 48_000)


@pytest.mark.parametrize(
    ("answer", "fault", "is_free"),
    [
        (stream(BEGINNING), "busy", False),
        (stream(json.loads(OVERLOADED.body)), "busy", True),
        (stream(BEGINNING, json.loads(OVERLOADED.body)), "busy", False),
        (stream(json.loads(STOPS["api_workspace_id"].body)), "halt", True),
        (STOPS["cannot be used"], "halt", True),
        (error(504, "timeout_error", "Request timed out"), "slow", False),
        (BAD_REPLIES["html"], "unusable", False),
        (Http(200, "[]"), "unusable", False),
    ],
)
def test_a_stream_that_fails_is_free_only_if_it_had_not_begun(model, answer, fault, is_free):
    answer_all(model, answer)
    response = Api(Settings(machine="m", timezone="UTC", host="m")).send(LONG)
    assert (response.fault, response.usage is not None) == (fault, is_free)


def test_the_benchmarks_server_answers_a_streamed_request(tmp_path, monkeypatch):
    def leave_answer(_):
        (asked,) = tmp_path.glob("*.request.md")
        (tmp_path / asked.name.replace("request.md", "json")).write_text("{}")

    monkeypatch.setattr(answers, "time", SimpleNamespace(sleep=leave_answer))
    for name, value in answers.serve(tmp_path).items():
        monkeypatch.setenv(name, value)
    response = Api(Settings(machine="m", timezone="UTC", host="m")).send(LONG)
    assert (response.text, response.fault) == ("{}", None)
