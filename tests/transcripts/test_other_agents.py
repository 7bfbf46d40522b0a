"""Copilot CLI, Gemini CLI, OpenCode and Pi, from records that are written here and by the real clients."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.transcripts.support import Machine, texts, tokens

TIME, MS = "2026-03-02T09:00:00.000Z", 1772442000000
ASKED, SAID, FAILURE = "Run the tests", "They fail.", "1 failed"


def jsonl(records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def pi():
    def entry(number, role, *content, **fields):
        message = {"role": role, "content": content, **fields}
        return {"type": "message", "id": f"e{number}", "timestamp": TIME, "message": message}

    call = {"type": "toolCall", "id": "c", "name": "bash", "arguments": {"command": "make test"}}
    output = {"text": FAILURE}, {"text": "INJECTED"}
    return jsonl([
        {"type": "session", "id": "s1", "timestamp": TIME, "cwd": "/code/app"},
        entry(1, "user", {"text": ASKED}),
        {"type": "custom_message", "id": "m", "timestamp": TIME, "content": "INJECTED"},
        entry(2, "assistant", call),
        entry(3, "toolResult", *output, toolCallId="c", toolName="bash", isError=True),
        entry(4, "assistant", {"type": "text", "text": SAID}, usage={"output": 7}),
    ])  # fmt: skip


def copilot():
    output = (
        f'{FAILURE}\n<exited with exit code 2>\n\nTool "bash" succeeded. Additional guidance from '
        f"hooks:\nINJECTED"
    )
    steps = {
        "session.start": {"sessionId": "s1", "context": {"cwd": "/code/app"}},
        "user.message": {"content": ASKED, "transformedContent": "INJECTED"},
        "tool.execution_start": {
            "toolCallId": "c",
            "toolName": "bash",
            "arguments": {"command": "make test"},
        },
        "tool.execution_complete": {"toolCallId": "c", "success": True, "result": {"content": output}},
        "assistant.message": {"content": SAID, "outputTokens": 7},
    }
    return jsonl({"type": kind, "data": data, "id": kind, "timestamp": TIME} for kind, data in steps.items())


def gemini_records():
    output = (
        f"Output: {FAILURE}\nExit Code: 2\nProcess Group PGID: 5\n\n<hook_context>INJECTED</hook_context>"
    )
    result = [{"functionResponse": {"response": {"output": output}}}]
    call = {"id": "c", "name": "run_shell_command", "args": {"command": "make test"}, "status": "scheduled"}
    reply = {"id": "m2", "timestamp": TIME, "type": "gemini", "content": SAID, "tokens": {"output": 7}}
    return [
        {"sessionId": "s1", "projectHash": "0", "startTime": TIME},
        {
            "id": "m1",
            "timestamp": TIME,
            "type": "user",
            "content": f"<hook_context>INJECTED</hook_context>{ASKED}",
        },
        reply | {"toolCalls": [call]},
        reply | {"toolCalls": [call | {"status": "success", "result": result}]},
    ]


def gemini_document():
    header, prompt, _, reply = gemini_records()
    return json.dumps(header | {"messages": [prompt, reply]}, indent=2).encode()


def opencode_messages(completed=MS + 2):
    state = {"status": "completed", "input": {"command": "make test"}, "output": f"{FAILURE}\nINJECTED"}
    call = {
        "type": "tool",
        "tool": "bash",
        "callID": "c",
        "state": state | {"metadata": {"output": FAILURE, "exit": 2}},
    }
    typed = [{"type": "text", "text": f'"{ASKED}"'}, {"type": "text", "text": "INJECTED", "synthetic": True}]
    reply = {
        "role": "assistant",
        "time": {"created": MS + 1, "completed": completed},
        "tokens": {"output": 7},
    }
    return [
        {"info": {"role": "user", "time": {"created": MS}}, "parts": typed},
        {"info": reply, "parts": [call, {"type": "text", "text": SAID if completed else SAID[:3]}]},
    ]


def opencode_export():
    info = {"id": "ses_1", "directory": "/code/app", "time": {"created": MS}}
    return json.dumps({"info": info, "messages": opencode_messages()}, indent=2).encode()


FILES = {
    "pi.jsonl": pi,
    "events.jsonl": copilot,
    "gemini.jsonl": lambda: jsonl(gemini_records()),
    "gemini.json": gemini_document,
    "export.json": opencode_export,
}


def assert_is_the_story(events):
    assert (texts(events, "prompt"), texts(events, "reply"), tokens(events)) == ([ASKED], [SAID], 7)
    (call,) = (event for event in events if event.kind == "call")
    (result,) = (event for event in events if event.kind == "result")
    assert (call.action, call.text) == ("shell", "make test")
    assert (result.ref, result.text, result.is_error) == (call.id, FAILURE, True)
    assert "INJECTED" not in repr(events)


@pytest.mark.parametrize("name", FILES)
def test_a_failed_command_is_seen_once_and_injected_text_is_not(tmp_path, name):
    machine, content = Machine(tmp_path), FILES[name]()
    if name.endswith("l"):
        for end in range(0, len(content), 150):  # while it is being written
            machine.write(content[:end], name)
            machine.scan()
    machine.write(content, name)
    machine.write(content, f"copy of {name}")
    (events,) = machine.scan().values()
    assert_is_the_story(events)
    assert not machine.faults()


def test_opencodes_reply_waits_until_it_is_finished_and_its_database_is_not_changed(tmp_path):
    machine = Machine(tmp_path)
    file = machine.agents / "opencode.db"

    def save(messages, updated):
        file.unlink(missing_ok=True)
        with closing(sqlite3.connect(file)) as database, database:
            database.executescript(
                "CREATE TABLE session (id, parent_id, directory, title, time_created, time_updated);"
                "CREATE TABLE message (id, session_id, time_created, time_updated, data);"
                "CREATE TABLE part (id INTEGER PRIMARY KEY, message_id, data);"
                f"INSERT INTO session VALUES ('ses_1', NULL, '/code/app', 'Tests', {MS}, {MS})"
            )
            for number, message in enumerate(messages):
                row = number, MS + number, updated, json.dumps(message["info"])
                database.execute("INSERT INTO message VALUES (?, 'ses_1', ?, ?, ?)", row)
                parts = [(number, json.dumps(part)) for part in message["parts"]]
                database.executemany("INSERT INTO part VALUES (NULL, ?, ?)", parts)

    save(opencode_messages(completed=None), MS + 1)
    assert texts(machine.scan()["ses_1"], "prompt", "reply") == [ASKED]
    save(opencode_messages(), MS + 2)
    before = file.read_bytes()
    machine.write(opencode_export(), "export.json")
    assert_is_the_story(machine.scan()["ses_1"])
    assert file.read_bytes() == before


def test_a_file_of_an_unknown_agent_is_named(world):
    (world.claude / "projects").mkdir(parents=True)
    lines = [
        {"role": role, "message": {"content": [{"type": "text", "text": "Hi"}]}}
        for role in ("user", "assistant")
    ]
    (world.claude / "projects/cursor.jsonl").write_bytes(jsonl(lines))
    (warning,) = world.night().warnings
    assert "cursor.jsonl is no transcript of a known agent" in warning
    assert not world.rows("from sessions")


@pytest.mark.second_tier
@pytest.mark.parametrize(
    "source",
    ["copilot", "gemini", "pi", "opencode-v1", "opencode-v2", "opencode-v1-upgraded-to-v2"],
)
def test_what_the_real_clients_wrote_is_found_in_its_usual_place(world, user, corpus, source):
    shutil.copytree(corpus / "agents" / source, user, dirs_exist_ok=True)
    assert not world.night("12-28").tally["damaged lines"]
    assert set(world.rows("select agent, project from sessions")) == {(source.split("-")[0], "calc")}
    machine = Machine(world.folder / "again")
    machine.digests = world.home().paths.digests
    for session in (found := machine.scan()).values():
        if len(session) > 10:
            asked = [event.text for event in session if event.kind == "prompt" and not event.subagent]
            assert asked[0].split("\n")[0].strip('"') == "The test fails. Fix it and commit."
            assert len(asked) == len(set(asked)) == 2
            assert "AssertionError" in next(event.text for event in session if event.is_error)
            assert [e.text.rpartition("/")[2] for e in session if e.action == "edit"] == [
                "calc.py",
                "NOTES.md",
            ]
    # Version 2 stores what a plugin adds to a prompt as if it were typed, which is why ours adds nothing
    # there.
    assert "MARK-" not in repr(found).replace("MARK-prompt", "")
    assert max(map(len, found.values())) > 10
