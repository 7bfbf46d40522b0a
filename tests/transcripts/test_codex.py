import json
from datetime import timedelta

import pytest

from learnings_assets.demo.script import OUTPUT_TOKENS
from learnings_assets.domain.sessions.events import Place, Task
from learnings_assets.domain.sessions.turns import standing
from tests.transcripts.support import AT, Machine, sessions_of, texts, tokens


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


def spawned(machine, thread_id, parent, is_forked=False):
    thread = machine.codex(thread_id, parent.at)
    spawn = {"parent_thread_id": parent.session_id, "agent_nickname": "Ada"}
    meta = thread.records[0]
    meta["payload"]["source"] = {"subagent": {"thread_spawn": spawn}}
    if is_forked:
        meta["payload"]["forked_from_id"] = parent.session_id
        thread.records += [{**record, "timestamp": meta["timestamp"]} for record in parent.records]
    return thread


def count(script, total, last):
    info = {"total_token_usage": {"output_tokens": total}, "last_token_usage": {"output_tokens": last}}
    return script.record("event_msg", type="token_count", info=info)


def completed(script, **item):
    return script.record("event_msg", type="item_completed", item=item)


def results(events):
    commands = {event.id: event.text for event in events if event.kind == "call"}
    return [(commands[e.ref], e.text, e.is_error) for e in events if e.kind == "result"]


def test_dialogue_is_read_once_and_without_injected_context(machine):
    script = machine.codex(remote="https://me:pass@example.com/a/app.git")
    script.prompt("Go").shell("make", "no rule", 2).edit("Makefile").todos({"Port CI": "pending"})
    events = machine.scan(script.reply("Done").prompt("Go").reply("Done"))["t1"]
    assert texts(events, "prompt", "reply") == ["Go", "Done", "Go", "Done"]
    assert results(events) == [("make", "no rule", True)]
    assert [event.text for event in events if event.action == "edit"] == ["Makefile"]
    assert [task for event in events for task in event.tasks] == [Task("", "Port CI", "pending")]
    assert events[0].place == Place("codex", "/code/app", "main", "https://example.com/a/app.git")
    assert tokens(events) == 5 * OUTPUT_TOKENS
    assert machine.faults() == []


def test_a_file_with_only_response_items_has_dialogue(machine):
    script = machine.codex().prompt("Go").reply("Done")
    script.records = [record for record in script.records if record["type"] != "event_msg"]
    assert texts(machine.scan(script)["t1"], "prompt", "reply") == ["Go", "Done"]


def test_completed_items_are_dialogue_too(machine):
    script = machine.codex()
    typed = "# Context from my IDE setup:\nopen.py\n## My request for Codex:\nGo"
    completed(script, type="UserMessage", content=[{"text": typed}])
    completed(script, type="AgentMessage", content=[{"text": "Done"}])
    cited = [{"text": "Done\n<oai-mem-citation>notes</oai-mem-citation>"}]
    script.record("response_item", type="message", role="assistant", content=cited)
    assert texts(machine.scan(script)["t1"], "prompt", "reply") == ["Go", "Done"]


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        (json.dumps({"output": "boom", "metadata": {"exit_code": 1}}), [("make", "boom", True)]),
        (json.dumps({"output": "", "metadata": {"exit_code": 0}}), [("make", "", False)]),
        ("Exit code: 0\nWall time: 1 seconds\nOutput:\nExit code: 3", [("make", "Exit code: 3", False)]),
        ("exec command rejected by user", []),
    ],
)
def test_each_form_of_shell_output(machine, output, expected):
    script = machine.codex().tool("shell", {"command": ["bash", "-lc", "make"]}, output)
    assert results(machine.scan(script)["t1"]) == expected


@pytest.mark.parametrize("has_item", [False, True])
def test_a_polled_process_has_one_result(machine, has_item):
    script = machine.codex().tool(
        "exec_command", {"cmd": "make"}, "Process running with session ID 7\nOutput:\n"
    )
    call_id = script.records[2]["payload"]["call_id"]
    machine.scan(script)
    if has_item:
        completed(script, type="CommandExecution", id=call_id, exit_code=2, aggregated_output="boom")
    script.tool("write_stdin", {"session_id": 7}, "Process exited with code 2\nOutput:\nboom")
    events = machine.scan(script)["t1"]
    assert results(events) == [("make", "boom", True)]
    assert [event.action for event in events if event.kind == "call"] == ["shell", "other"]


def test_commands_and_edits_made_by_the_models_script_are_seen(machine):
    script = machine.codex().tool("exec", "await tools.exec_command({cmd: 'make'})")
    command = {"type": "CommandExecution", "exit_code": 2, "aggregated_output": "boom"}
    completed(script, **command, id="e1", command=["sh", "-c", "make"])
    completed(script, **command, id="e2", command=["ls"], source="user_shell")
    completed(script, type="FileChange", id="e3", changes={"Makefile": {}})
    events = machine.scan(script)["t1"]
    assert results(events) == [("make", "boom", True)]
    assert [event.text for event in events if event.action == "edit"] == ["Makefile"]


def test_the_users_answer_is_read(machine):
    asked = {"id": "q", "question": "Which?", "options": [{"label": "A"}, {"label": "B"}]}
    output = json.dumps({"answers": {"q": {"answers": ["B"]}}})
    events = machine.scan(machine.codex().tool("request_user_input", {"questions": [asked]}, output))["t1"]
    assert [(e.question, e.options, e.text) for e in events if e.kind == "answer"] == [
        ("Which?", ("A", "B"), "B")
    ]


@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        ([(50, 50), (50, 50), (120, 70), (120, 70)], 120),
        ([(50, 50), (200, 30)], 200),
        ([(50, 50), (120, 70), (30, 30)], 150),
        ([(50, 50), (80, 80)], 130),
    ],
    ids=["repeated", "one missing", "restarted lower", "restarted higher"],
)
def test_token_totals_are_cumulative(machine, counts, expected):
    script = machine.codex().record("event_msg", type="token_count", info=None)
    for total, last in counts:
        count(script, total, last)
    assert tokens(machine.scan(script)["t1"]) == expected


def test_a_fork_does_not_count_the_tokens_that_it_inherits(machine):
    script = machine.codex()
    script.records[0]["payload"]["history_base"] = {"thread_id": "t0", "end_ordinal_exclusive": 90}
    assert tokens(machine.scan(count(count(script, 9030, 30), 9070, 40))["t1"]) == 70


def test_a_thread_that_goes_on_in_a_new_file_keeps_a_repeated_prompt(machine):
    first = machine.codex().prompt("Go on").reply("Done")
    second = machine.codex(at=AT + timedelta(hours=1)).prompt("Go on").reply("Done")
    second.records[0]["payload"]["history_base"] = {"thread_id": "t1", "end_ordinal_exclusive": 7}
    assert texts(machine.scan(first, second)["t1"], "prompt") == ["Go on", "Go on"]


def test_forked_and_nested_subagents_add_only_their_own_work(machine):
    parent = machine.codex().prompt("Go").shell("ls")
    child = spawned(machine, "t2", parent, is_forked=True).prompt("Search").shell("rg x")
    child.records.pop()
    count(child, OUTPUT_TOKENS + 30, 30)
    grandchild = spawned(machine, "t3", child).prompt("Dig").shell("rg y")
    ((name, events),) = machine.scan(parent.reply("Done"), child, grandchild).items()
    (session,) = sessions_of(events)
    assert (name, session.prompt_count, session.output_tokens) == ("t1", 1, 3 * OUTPUT_TOKENS + 30)
    assert [(e.subagent, e.text) for e in events if e.kind == "call"] == [
        ("", "ls"),
        ("Ada", "rg x"),
        ("Ada", "rg y"),
    ]
    assert texts(events, "prompt") == ["Go", "Search", "Dig"]


def test_each_rollback_takes_a_turn_back(machine):
    script = machine.codex().prompt("One").reply("1").prompt("Two").reply("2").prompt("Three")
    for _ in range(2):
        script.record("event_msg", type="thread_rolled_back", num_turns=1)
    events = machine.scan(script.prompt("Three").reply("3"))["t1"]
    assert texts(standing(events), "prompt", "reply") == ["One", "1", "Three", "3"]


def test_a_rollout_is_recognised_under_any_name(machine):
    script = (
        machine.codex()
        .prompt("Go")
        .tool("shell", {"command": ["bash", "-lc"]})
        .tool("shell", {"command": [1]})
    )
    script.path = machine.agents / "copy.jsonl"
    assert texts(machine.scan(script)["t1"], "prompt", "call") == ["Go", "bash -lc", "1"]
