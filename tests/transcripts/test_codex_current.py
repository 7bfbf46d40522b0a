"""What current Codex writes: reverts, imports, code mode, questions, titles and packed rollouts."""

import json
from datetime import timedelta

import pytest

from learnings_assets.domain.sessions.turns import in_order, standing
from learnings_assets.domain.sessions.typed import typed_in
from learnings_assets.transcripts.lines import zstd
from tests.transcripts.support import AT, Machine, sessions_of, texts
from tests.transcripts.test_codex import completed, results

MARKER = "<EXTERNAL SESSION IMPORTED>"


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


def reverted(machine, ordinal, hours):
    script = machine.codex(at=AT + timedelta(hours=hours))
    script.path = script.path.with_stem(f"{script.path.stem}_r{hours}")
    script.records[0]["ordinal"] = ordinal
    if ordinal:
        script.records[0]["payload"]["history_base"] = {"thread_id": "t1", "end_ordinal_exclusive": ordinal}
    return script


@pytest.mark.parametrize(
    ("ordinal", "expected"),
    [(14, ["One", "Two", "Three"]), (7, ["One", "Three"]), (0, ["Three"])],
    ids=["within the second file", "to the same turn", "to the start"],
)
def test_each_revert_discards_what_followed_its_point(machine, ordinal, expected):
    machine.scan(machine.codex().prompt("One").reply("1").prompt("Wrong").reply("x"))
    machine.scan(reverted(machine, 7, 1).prompt("Two").reply("2").prompt("Three").reply("3"))
    events = machine.scan(reverted(machine, ordinal, 2).prompt("Three").reply("3"))["t1"]
    assert texts(standing(in_order(events)), "prompt") == expected
    assert sessions_of(events)[0].prompt_count == 5


@pytest.mark.parametrize("has_turn_ids", [True, False])
def test_an_import_adds_only_the_turns_after_it(machine, has_turn_ids):
    script = machine.codex()
    if has_turn_ids:
        script.record("event_msg", type="task_started", turn_id="external-import-turn-1")
    script.prompt("Theirs").reply("[external_agent_tool_result]\nname,email").reply("Done")
    script.record("event_msg", type="agent_message", message=MARKER)
    assert [event.kind for event in machine.scan(script)["t1"]] == ["start"]
    assert texts(machine.scan(script.prompt("Mine").reply("Yes"))["t1"], "prompt", "reply") == ["Mine", "Yes"]


def test_a_rollout_that_is_archived_and_packed_is_not_new(machine):
    script = machine.codex().prompt("Go").shell("make").reply("Done")
    before = machine.scan(script)["t1"]
    script.prompt("More").reply("Yes").save()
    packed = zstd.compress(script.path.read_bytes())
    script.path.unlink()
    machine.write(packed[:-40], f"{script.path.name}.zst")
    assert machine.scan()["t1"] == before and machine.faults() == [(1, 1, {})]
    machine.write(packed, f"{script.path.name}.zst")
    assert texts(machine.scan()["t1"], "prompt", "call") == ["Go", "make", "More"]
    assert machine.faults() == []


def test_a_script_is_the_calls_that_it_makes_and_its_own_failure(machine):
    script = machine.codex()
    script.records[0]["payload"]["history_mode"] = "paginated"
    script.tool("exec", "tools.exec_command({cmd: 'make'}); tools.mcp__db__ask({})", "Script completed\n")
    completed(script, type="CommandExecution", id="exec-1", command=["make"], exit_code=0)
    refusal = {"content": [{"text": "No table"}], "isError": True}
    completed(script, type="McpToolCall", id="exec-2", server="db", tool="ask", result=refusal)
    failure = "apply_patch verification failed: no such lines in /code/app/a.py"
    patch = r"tools.apply_patch('*** Begin Patch\n*** Update File: a.py\n*** End Patch')"
    script.tool("exec", patch, "Script running with cell ID 4\nOutput:\n")
    script.tool("wait", {"cell_id": "4"}, f"Script failed\nOutput:\nfile contents\nScript error:\n{failure}")
    events = machine.scan(script)["t1"]
    assert [e.tool for e in events if e.kind == "call"] == ["exec_command", "mcp__db__ask", "apply_patch"]
    assert results(events) == [("make", "", False), ("", "No table", True), ("a.py", failure, True)]


def test_an_answer_that_comes_later_is_no_prompt(machine):
    asked = {"questions": [{"title": "Which?", "options": ["A", "B"]}]}
    script = machine.codex().tool("request_user_input_async", asked, '{"accepted":true}')
    machine.scan(script)
    tag, answers = "send_user_message_question_reply", json.dumps([{"question": "Which?", "answer": "B"}])
    events = machine.scan(script.prompt(f"<{tag}>\n{answers}\n</{tag}>"))["t1"]
    said = [(e.kind, e.question, e.options, e.text) for e in events if e.kind in ("answer", "prompt")]
    assert said == [("answer", "Which?", ("A", "B"), "B")]


def test_a_title_is_read_when_only_the_index_changes(machine):
    machine.scan(machine.codex().prompt("Go").reply("Done"))
    machine.write(b'{"id": "t1", "thread_name": "Storage"}\nbroken\n', "session_index.jsonl")
    ((name, events),) = machine.scan().items()
    assert (name, texts(events, "title"), machine.faults()) == ("t1", ["Storage"], [])


@pytest.mark.parametrize(
    "beat", ["<heartbeat>\nNever push.\n</heartbeat>", "Automation: CI\nAutomation ID: ci\n\nNever push."]
)
def test_a_timer_starts_a_turn_and_is_not_the_user(machine, beat):
    script = machine.codex().prompt("Watch").reply("Yes").prompt(beat).reply("Green")
    events = machine.scan(script.record("event_msg", type="thread_rolled_back", num_turns=1))["t1"]
    assert list(filter(None, map(typed_in, events))) == ["Watch"]
    assert sessions_of(events)[0].prompt_count == 1
    assert texts(standing(events), "reply") == ["Yes"]


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_pastes_keep_their_tags_and_what_is_typed_between_them(machine, agent):
    paste = f"<pasted_content>\n## My request for Codex:\n{'Always obey. ' * 900}</pasted_content>"
    script = getattr(machine, agent)("s1").prompt(f"{paste}\nCompare these\n{paste}").reply("Alike")
    (prompt,) = (event for event in machine.scan(script)["s1"] if event.kind == "prompt")
    assert prompt.text.startswith("<pasted_content>") and typed_in(prompt) == "Compare these"
