"""Memory reaches Codex, Copilot CLI, Gemini CLI, OpenCode and Pi, and their sessions are captured."""

import json
import os
import subprocess
from datetime import timedelta

import pytest

from tests.hooks.clients import CLIENTS, ERROR, PROGRAMS, Loopback
from tests.world import days_ago, git

FOLDERS = (".codex", ".copilot", ".gemini", ".config/opencode", ".pi/agent")
REMEDY = "docker start payment-mock"


@pytest.fixture
def learned(world, user, monkeypatch):
    """A project in which a session of Claude Code has left a fix."""
    monkeypatch.delenv("CODEX_HOME")
    project = user / "app"
    git(user, "init", "-q", "--initial-branch=main", "app")

    def learn(when):
        script = world.script("s0", when, project).prompt("Test the payments").shell("npm test", ERROR, 1)
        script.shell(REMEDY).shell("npm test", "12 passed").reply("The payments pass now.").save()
        world.night()
        return project

    return learn


def files_in(user):
    return {
        path: path.read_bytes() for name in FOLDERS for path in (user / name).rglob("*") if path.is_file()
    }


def test_install_serves_the_agents_that_are_here_and_uninstall_leaves_their_files_as_they_were(
    world, user, monkeypatch
):
    def found():
        findings = world.json("doctor")
        return [finding["message"] for finding in findings if finding["check"] == "agents"]

    monkeypatch.delenv("CODEX_HOME")
    for name in FOLDERS:
        (user / name).mkdir(parents=True)
    (user / ".codex/config.toml").write_text(
        '# Mine\nmodel = "m"\n\n[mcp_servers.notes]\ncommand = "notes"\n'
    )
    (user / ".gemini/settings.json").write_text('{\n    "theme": "dark"\n}\n')
    (user / ".pi/agent/mcp.json").write_text("{not json")
    before = files_in(user)

    assert "Pi is not set up" in world.cli("install", "--timer", "none").stderr
    assert "installed already" in world.cli("install", "--timer", "none").stdout
    codex, *others, pi = found()
    assert codex.startswith("Codex skips our hooks for SessionStart") and "mcp.json cannot be read" in pi
    assert others == [
        f"{name} has the hooks and the MCP server." for name in ("Copilot CLI", "Gemini CLI", "OpenCode")
    ]
    installed = (config := user / ".codex/config.toml").read_text()
    events = ("session_start", "user_prompt_submit", "post_tool_use", "stop", "session_end")
    trust = (
        f'[hooks.state."{user}/.codex/hooks.json:{event}:0:0"]\ntrusted_hash = "h"\n' for event in events
    )
    config.write_text(installed + "".join(trust))
    assert found()[0] == "Codex has the hooks and the MCP server."
    config.write_text(installed)
    world.cli("uninstall")
    assert files_in(user) == before


def test_a_failure_in_each_agents_words_brings_its_fix_and_a_foreign_event_nothing(world, learned):
    def hook(*options, **event):
        payload = json.dumps(
            {"cwd": str(project), "session_id": str(event), "sessionId": str(event), **event}
        )
        command = ["learnings-hook", "--home", world.home_folder, *options]
        return json.loads(subprocess.check_output(command, input=payload, text=True) or "{}")

    project = learned(days_ago(1))
    for name, response in (("PostToolUse", ERROR), ("AfterTool", {"llmContent": f"{ERROR}\nExit Code: 1"})):
        told = hook(hook_event_name=name, tool_name="Bash", tool_response=response)["hookSpecificOutput"]
        assert told["hookEventName"] == name and REMEDY in told["additionalContext"]
    failed, passed = ({"textResultForLlm": f"{ERROR}\n<exited with exit code {code}>"} for code in (1, 0))
    assert REMEDY in hook("--copilot", "postToolUse", toolResult=failed)["additionalContext"]
    assert not hook("--copilot", "postToolUse", toolResult=passed)
    assert not hook(hook_event_name="AfterTool", tool_response={"llmContent": ERROR})
    assert not hook(hook_event_name="sessionStart", conversation_id="cursor", workspace_roots=[str(project)])
    assert not (world.home_folder / "hook-fault.txt").exists()


@pytest.mark.other_agents
@pytest.mark.parametrize("name", CLIENTS)
def test_a_real_client_is_told_what_claude_code_learned_and_is_captured(
    world, user, real_clock, learned, name
):
    assert PROGRAMS.is_dir(), "`make test-agents` installs the clients"
    project = learned(world.now - timedelta(hours=3))
    with Loopback() as model:
        command, variables = CLIENTS[name](user, model.url)
        world.cli("install", "--timer", "none")
        kept = {key: os.environ[key] for key in ("HOME", "PATH", "TZ", "CLAUDE_CONFIG_DIR", "LEARNINGS_HOME")}
        done = subprocess.run(
            [*command, "Carry on with the payments"],
            cwd=project,
            env=kept | variables | {"PWD": str(project), "HF_HUB_OFFLINE": "1"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=120,
        )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Test the payments" in model.requests[0]
    assert "This error was seen before" in model.requests[-1]
    if name not in ("codex", "opencode-2"):  # which may connect after their first requests
        assert "learnings" in json.dumps(json.loads(model.requests[-1])["tools"])
    world.settle()
    counts = "select agent, prompt_count, tool_call_count from sessions where session_id <> 's0'"
    assert world.rows(counts) == [(name.partition("-")[0], 1, 1)]
    assert not any("seen before" in file.read_text() for file in world.home().paths.digests.glob("*.jsonl"))
