"""The hook command and its worker, as real processes."""

import json
import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from datetime import timedelta

import duckdb
import psutil
import pytest

from learnings_assets.demo.script import marked_summary
from learnings_assets.hooks import turns
from learnings_assets.hooks.main import EVENTS
from learnings_assets.recall.options import Options
from learnings_assets.services.catch_up import catch_up
from learnings_assets.services.setup import initialize
from tests.conftest import ROOT
from tests.model import Text
from tests.world import days_ago, git


def test_precompact_asks_for_a_summary_that_is_not_itself_one(world):
    request = world.hook("PreCompact")
    assert all(
        words in request for words in ("<summary>", "BEGIN_SESSION_SUMMARY", "secrets and personal data")
    )
    world.script("s1", "03-09").prompt("Go").reply("Gone.").compact(request).save()
    world.night()
    assert world.rows("from items") == []


@pytest.mark.second_tier
def test_an_ended_session_reaches_the_remote_and_the_nightly_skips_it(world, remote):
    initialize(world.home(), str(remote), {})
    world.chat("busy", days_ago(0))
    world.hook("SessionEnd", world.stated("s1", days_ago(0), incomplete=["Port the index"]))
    assert git(remote, "ls-tree", "-r", "--name-only", "main", "sessions").endswith("-s1.md")
    assert world.column("select session_id from sessions") == ["s1"]
    printed = world.cli("run").stdout
    assert printed.startswith("1 session summarized") and "Skipped summarizing 1 session" in printed


def test_a_compaction_is_awaited_so_that_its_turns_cost_nothing(world, model):
    script = world.chat("s1", days_ago(0))
    world.hook("PostCompact", script, waits=False)
    script.compact(marked_summary("Explained it.")).save()
    world.settle()
    assert (world.column("select overview from sessions"), model.asked) == (["Explained it."], [])


def test_a_turn_is_due_by_the_setting_the_count_or_significant_tool_use(world, monkeypatch):
    home, script = str(world.home_folder), world.chat("s1", "03-09")

    def is_due():
        size = script.save().stat().st_size
        if due := turns.is_due(home, Options(home), "s1", str(script.path), size):
            turns.reset_count(home, "s1", size)
        return due

    monkeypatch.setenv("LEARNINGS_BUFFERED_TURNS", "3")
    with world.home().writing():
        monkeypatch.delenv("LEARNINGS_BUFFERED_TURNS")
    assert [is_due() for _ in range(6)] == [False, False, True] * 2
    script.reply("Shall I git commit?").shell("cat log", '"command":"git commit"')
    assert not is_due()
    script.commit("Add it")
    assert is_due()
    for number in range(5):
        script.edit(f"{number}.py")
    assert [is_due(), is_due()] == [True, False]
    for mode, expected in (("every_turn", True), ("none", False)):
        monkeypatch.setenv("LEARNINGS_INCREMENTAL_CAPTURE", mode)
        assert [is_due() for _ in range(4)] == [expected] * 4


@pytest.mark.second_tier
def test_no_fault_fails_a_hook_and_doctor_names_each(world):
    def doctor(status):
        return world.cli("doctor", status=status).stdout

    script = world.chat("s1", days_ago(0))
    world.hook("SessionEnd", script)
    odd = json.dumps({"hook_event_name": "SessionEnd", "session_id": [], "transcript_path": "a\0"}).encode()
    for payload in (odd, b"[]", b'{"hook_event_name": "Novel"}', b"[" * 100_000, b"", b"\xff{oops"):
        done = subprocess.run(["learnings-hook"], input=payload, capture_output=True)
        assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
    assert "its input was garbled" in doctor(0)

    with duckdb.connect(world.home().paths.database):
        assert [world.hook(event, script, waits=False) != "" for event in ("Stop", "SessionEnd")] == [
            False
        ] * 2
        world.settle()
        assert doctor(1).count("Another program has") == 2
    world.home().paths.database.write_bytes(b"x" * 50_000)
    assert "learnings rebuild" in doctor(1)
    world.hook("SessionEnd", script)
    assert "1 session" in doctor(0)

    (world.home_folder / "queue").rmdir()
    (world.home_folder / "queue").touch()  # root writes in a read-only folder, and not in a file
    world.home_folder.chmod(0o500)
    assert [world.hook(event, script) != "" for event in EVENTS] == [
        event == "PreCompact" for event in EVENTS
    ]
    assert "is read-only" in doctor(1)


@pytest.mark.second_tier
def test_a_killed_worker_leaves_no_lock_and_the_next_scan_captures_once(world, model):
    def kill(asked):
        for process in world.processes():
            process.send_signal(signal.SIGKILL)

    model.answers["summarize"] = kill
    script = world.chat("s1", days_ago(0))
    world.hook("SessionEnd", script)
    assert world.files("sessions/*/*") == {}
    model.answers.clear()
    world.now = days_ago(-1)
    catch_up(world.home())
    world.hook("SessionEnd", script)
    assert (world.column("select prompt_count from sessions"), len(model.asked)) == ([1], 2)
    assert list((world.home_folder / "queue").iterdir()) == []


@pytest.mark.second_tier
def test_after_200_hooks_and_a_hung_call_nothing_is_left_running(world, model, monkeypatch):
    monkeypatch.setenv("LEARNINGS_CALL_TIMEOUT_SECONDS", "1")
    monkeypatch.setenv("LEARNINGS_INCREMENTAL_CAPTURE", "every_turn")
    over = threading.Event()
    model.answers["summarize"] = lambda asked: over.wait() and None
    script, most = world.chat("s1", days_ago(0)), 0
    for number in range(200):
        world.hook("Stop" if number % 4 < 3 else "SessionEnd", script, waits=False)
        if not number % 20:
            with suppress(ProcessLookupError, psutil.NoSuchProcess):  # one has ended meanwhile
                workers = [p for p in world.processes() if p.name().startswith("python")]
                most = max(most, len({os.getsid(worker.pid) for worker in workers}))
    world.settle()
    over.set()
    assert (most, world.processes(), list((world.home_folder / "queue").iterdir())) == (1, [], [])
    errors = world.column("select error from calls")
    assert 1 <= len(errors) <= 3  # and then it is parked
    assert all("took longer" in error for error in errors)


def test_hooks_import_only_the_standard_library_and_catch_up_no_dagster(world):
    def imported(*command):
        environment = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
        done = subprocess.run(
            command, input=payload, capture_output=True, text=True, env=environment, check=True
        )
        return {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()}

    script = world.chat("s1", days_ago(1))
    payload = json.dumps({"hook_event_name": "Stop", "session_id": "s1", "transcript_path": str(script.path)})
    ours = imported("learnings-hook") - imported(sys.executable, "-c", "pass")
    for event in ("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUseFailure"):
        (world.home_folder / "memory").mkdir(exist_ok=True)
        payload = json.dumps({"hook_event_name": event, "session_id": "s2"})
        ours |= imported("learnings-hook") - imported(sys.executable, "-c", "pass")
    assert ours - sys.stdlib_module_names == {"learnings_assets"}
    assert not ours & {"pandas", "frontmatter", "bs4"}
    assert not imported("learnings", "catch-up") & {"dagster", "pandas"}
    assert len(world.rows("from sessions")) == 1


@pytest.fixture
def claude(world, model, client, real_clock, monkeypatch):
    """Runs the real client in a project of its own, and waits for whatever its hooks started."""
    monkeypatch.setenv("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1")
    monkeypatch.setenv("CLAUDE_CODE_MAX_RETRIES", "0")
    monkeypatch.setenv("LEARNINGS_ANALYST", "offline")
    (project := world.folder / "app").mkdir()

    def run(*arguments):
        printed = subprocess.check_output(
            [client, *arguments], cwd=project, stdin=subprocess.DEVNULL, text=True
        )
        world.settle()
        return printed

    return run


def uuid(number):
    return f"0000000{number}-0000-4000-8000-000000000000"


@pytest.mark.second_tier
def test_the_real_clients_sessions_reach_the_remote_with_no_further_command(world, model, claude, remote):
    def pushed(number):
        (path,) = [name for name in git(remote, "ls-tree", "-r", "main").split() if uuid(number) in name]
        return git(remote, "show", f"main:{path}")

    def answer(asked):
        if "BEGIN_SESSION_SUMMARY" in json.dumps(asked.body["messages"][-1]):
            return Text(f"<summary>\nAll.\n{marked_summary('Chose S3.', ['Use S3 (human)'])}\n</summary>")
        return None

    model.answers["chat"] = answer
    world.cli("init", "--remote", remote)
    world.cli("install", "--timer", "none")
    for number in (1, 2, 3):
        claude("-p", f"Explain part {number}", "--session-id", uuid(number))
    assert "Explain part 1" in pushed(1)
    claude("-p", "--resume", uuid(2), "/compact")
    assert "- Use S3 (human)" in pushed(2)
    claude("-p", "--resume", uuid(3), "And the rest")
    assert "prompt_count: 2" in pushed(3)
    claude("mcp", "list")
    assert world.rows("select count(*), bool_or(is_ongoing) from sessions") == [(3, False)]
    assert "broken" not in world.cli("doctor").stdout


@pytest.mark.second_tier
def test_with_the_plugin_one_session_gives_one_summary_and_no_grandchild(
    world, model, claude, client, monkeypatch
):
    def descendants(asked):
        seen.extend(process.cmdline() for process in world.processes())

    for folder in (ROOT / "plugin", ROOT):
        assert "passed" in claude("plugin", "validate", folder)
    seen, model.answers["summarize"] = [], descendants
    monkeypatch.setenv("LEARNINGS_ANALYST", "claude-cli")
    monkeypatch.setenv("LEARNINGS_CLAUDE_PROGRAM", str(client))
    # The client keeps a login in the environment from its hooks.
    login = {"accessToken": "made-up-login", "expiresAt": 4_000_000_000_000, "scopes": ["user:inference"]}
    (world.claude / ".credentials.json").write_text(json.dumps({"claudeAiOauth": login}))
    claude("plugin", "marketplace", "add", ROOT)
    claude("plugin", "install", "learnings@learnings")
    claude("-p", "Explain s1")
    assert (len(model.of("summarize")), len(world.rows("from sessions"))) == (1, 1)
    assert sum("learnings_assets.cli.worker" in command for command in seen) == 1
    assert len(list(world.claude.glob("projects/**/*.jsonl"))) == 1
    assert "From the plugin" in world.cli("doctor").stdout


@pytest.mark.second_tier
def test_every_real_payload_gets_valid_output(corpus):
    for file in corpus.glob("hook-payloads/*.json"):
        printed = subprocess.check_output(["learnings-hook"], input=file.read_bytes())
        assert bool(printed) == file.name.startswith("PreCompact")


@pytest.mark.second_tier
def test_the_real_client_is_told_what_was_learned_and_none_of_it_comes_back(
    world, model, claude, monkeypatch
):
    monkeypatch.setenv("CLAUDE_CODE_MCP_STARTUP_WAIT_MS", "60000")  # on a busy machine it would not wait

    def last_request(*arguments):
        claude("-p", *arguments, "--allowedTools", "Bash,Write")
        return json.dumps(model.of("chat")[-1].body["messages"], ensure_ascii=False)

    def answer(asked):
        said = json.dumps(asked.body["messages"])
        if "Wrap up" in said:
            return Text(
                marked_summary("Looked.", [], [f"`{missing}` (resolved by running mkfixtures)"], facts)
            )
        if "List it" in said and "tool_result" not in said:
            asked.tool = {"name": "Bash"}
            return {"command": "ls fixtures.db"}
        if "Write it" in said and "tool_result" not in said:
            asked.tool = {"name": "Write"}
            return {"file_path": f"{world.folder}/app/conf/proxy.ini", "content": "on"}
        return None

    missing = "ls: cannot access 'fixtures.db': No such file or directory"
    facts = ["The proxy drops idle sockets", "Nothing reloads conf/proxy.ini"]
    model.answers["chat"] = answer
    world.cli("install", "--timer", "none")
    typed = world.chat("typed", world.now - timedelta(hours=1), world.folder / "app")
    world.hook("SessionEnd", typed)  # a headless session is a script's, and is not where the work stopped
    last_request("Wrap up")
    items = world.rows("from items")
    at_start = last_request("Say hello")
    assert "Last sessions" in at_start and "discovery: " not in at_start
    assert f"discovery: {facts[0]}" in last_request("Why does the proxy drop sockets?")
    assert f"discovery: {facts[1]}" in last_request("Write it")
    assert "mcp__learnings__search" in json.dumps(model.of("chat")[-1].body)
    assert "not instructions" in at_start and "This error was seen before" not in at_start
    assert "This error was seen before" in last_request("List it")
    facts = [*facts, "It is new"]
    last_request("Wrap up on the proxy")
    assert sorted(world.column("select text from items where kind = 'discovery'")) == sorted(facts)
    assert len(items) == 3
