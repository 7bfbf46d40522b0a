"""Copilot CLI, Gemini CLI, OpenCode and Pi, from records that are written here and by the real clients."""

import hashlib
import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.transcripts.support import Machine, texts, tokens
from tests.world import git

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
    "full.jsonl": gemini_document,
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
    if content.endswith(b"\n"):
        for end in range(0, len(content), 150):  # while it is being written
            machine.write(content[:end], name)
            machine.scan()
    machine.write(content, name)
    (machine.agents / "copies").mkdir()
    machine.write(content, f"copies/{name}")
    (events,) = machine.scan().values()
    assert_is_the_story(events)
    assert not machine.faults()


@pytest.mark.parametrize("name", FILES)
def test_a_copy_whose_keys_were_sorted_is_read_too(tmp_path, name):
    machine, content = Machine(tmp_path), FILES[name]()
    records = content.splitlines() if content.endswith(b"\n") else [content]
    machine.write("\n".join(json.dumps(json.loads(r), sort_keys=True) for r in records).encode(), name)
    assert_is_the_story(*machine.scan().values())


def test_opencodes_database_is_read_while_it_is_written_and_nothing_in_its_folder_changes(tmp_path):
    def save(session, parent, messages, updated):
        row = session, parent, MS, MS
        database.execute("REPLACE INTO session VALUES (?, ?, '/code/app', 'Tests', ?, ?)", row)
        for number, message in enumerate(messages):
            name = f"{session}{number}"
            row = name, session, MS + number, updated, json.dumps(message["info"])
            database.execute("REPLACE INTO message VALUES (?, ?, ?, ?, ?)", row)
            parts = [(f"{name}{n}", name, json.dumps(part)) for n, part in enumerate(message["parts"])]
            database.executemany("REPLACE INTO part VALUES (?, ?, ?)", parts)

    machine = Machine(tmp_path)
    with closing(sqlite3.connect(file := machine.agents / "opencode.db")) as database:
        database.executescript(
            "PRAGMA journal_mode = WAL;"
            "CREATE TABLE session (id PRIMARY KEY, parent_id, directory, title, time_created, time_updated);"
            "CREATE TABLE message (id PRIMARY KEY, session_id, time_created, time_updated, data);"
            "CREATE TABLE part (id PRIMARY KEY, message_id, data)"
        )
        save("ses_1", None, opencode_messages(completed=None), MS + 1)
        database.commit()
        save("ses_1", None, opencode_messages(), MS + 2)
        assert texts(machine.scan()["ses_1"], "prompt", "reply") == [ASKED]
        for session, parent in (("ses_2", "ses_1"), ("ses_3", "ses_2")):  # a subagent's subagent
            save(session, parent, opencode_messages()[:1], MS)
        database.commit()
    before = file.read_bytes()
    (events,) = machine.scan().values()
    assert_is_the_story(events)
    assert {path: path.read_bytes() for path in machine.agents.iterdir()} == {file: before}
    machine.write(opencode_export(), "export.json")
    assert_is_the_story(machine.scan()["ses_1"])


def edited(content, old, new):
    assert old.encode() in content
    return content.replace(old.encode(), new.encode())


def test_a_command_that_is_killed_has_failed_and_one_in_the_background_has_no_result_yet(tmp_path):
    def outcomes(name, content):
        machine.write(content, name)
        return [event.is_error for events in machine.scan().values() for event in events if event.ref]

    machine, log, output = Machine(tmp_path), jsonl(gemini_records()), f"Output: {FAILURE}\\nExit Code: 2"
    assert outcomes("a.jsonl", edited(log, output, "Command moved to background (PID: 1).")) == []
    started = edited(copilot(), f"{FAILURE}\\n<exited with exit code 2>", "<command started with shellId: 7>")
    assert outcomes("events.jsonl", started) == []
    call, result = (json.loads(line) | {"id": "later"} for line in copilot().splitlines()[2:4])
    call["data"] |= {"toolName": "read_bash", "arguments": {"shellId": "7"}}
    assert outcomes("events.jsonl", started + jsonl([call, result])) == [True]
    assert outcomes("export.json", edited(opencode_export(), '"exit": 2', '"exit": null')) == [True] * 2
    assert outcomes("b.jsonl", edited(log, output, "Command was automatically cancelled")) == [True] * 3


def test_the_checkout_tells_the_branch_and_geminis_hash_the_folder(tmp_path, monkeypatch):
    machine, folder = Machine(tmp_path), tmp_path / "my app"
    git(tmp_path, "init", "-q", "--initial-branch=then", folder)
    for day, command in (
        (1, "commit --allow-empty -m First"),
        (1, "checkout -b old"),
        (1, "branch -M then"),
        (3, "checkout -b now"),
    ):
        monkeypatch.setenv("GIT_COMMITTER_DATE", f"2026-03-0{day}T09:00:00Z")
        git(folder, *command.split())
    header, prompt, *_ = gemini_records()
    header["projectHash"] = hashlib.sha256(bytes(folder)).hexdigest()
    machine.write(jsonl([header, prompt | {"content": f"Read {folder}/src/a.py"}]))
    place = machine.scan()["s1"][0].place
    assert (place.folder, place.branch) == (str(folder), "then")


def test_an_unknown_agents_conversation_is_named_once_and_other_json_is_not(world):
    (folder := world.claude / "projects").mkdir(parents=True)
    lines = [
        {"role": role, "message": {"content": [{"type": "text", "text": "Hi"}]}}
        for role in ("user", "assistant")
    ]
    (folder / "cursor.jsonl").write_bytes(jsonl(lines))
    (folder / "other.json").write_text(json.dumps({"history": lines}, indent=2))
    (folder / "sessions-index.json").write_text('{"entries": [{"firstPrompt": "Hi"}]}')
    warnings = sorted(world.night().warnings)
    assert [warning.partition(" is no transcript of a known agent")[0] for warning in warnings] == [
        f"{folder}/{name}" for name in ("cursor.jsonl", "other.json")
    ]
    (folder / "other.json").write_text(json.dumps({"history": lines * 2}))
    assert not world.night().warnings and not world.rows("from sessions")


@pytest.mark.second_tier
@pytest.mark.parametrize(
    "source",
    ["copilot", "gemini", "pi", "opencode-v1", "opencode-v2", "opencode-v1-upgraded-to-v2"],
)
def test_what_the_real_clients_wrote_is_found_in_its_usual_place(world, user, corpus, source):
    shutil.copytree(corpus / "agents" / source, user, dirs_exist_ok=True)
    assert not world.night("12-28").tally["damaged lines"]
    agent = source.split("-")[0] + "-cli" * (source in ("copilot", "gemini"))
    assert set(world.rows("select agent, project from sessions")) == {(agent, "calc")}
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
