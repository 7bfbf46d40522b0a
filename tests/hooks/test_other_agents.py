"""Memory reaches Codex, Copilot CLI, Gemini CLI, OpenCode and Pi, and their sessions are captured."""

import json
import os
import subprocess
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from learnings_assets.system.agents import hook_group
from learnings_assets.system.codex_trust import our_codex_hooks
from learnings_assets.system.json_settings import JsonSettings
from tests.hooks.clients import CLIENTS, PROGRAMS, Loopback
from tests.world import days_ago, git

FOLDERS = (".codex", ".copilot", ".gemini", ".config/opencode", ".pi/agent")
ERROR, REMEDY = "Error: connect ECONNREFUSED 127.0.0.1:12111", "docker start payment-mock"
SERVICES = ("billing", "catalogue", "shipping", "mailer", "pricing", "reviews")
MOCK = """case $1 in
start) touch "$HOME/$2" ;;
test) [ -e "$HOME/$2" ] || { echo "Error: the $2 service refused the connection"; exit 1; } ;;
esac
"""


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
    (user / ".gemini/settings.json").write_text('{\n    "theme": "dark" // Mine\n}\n')
    (user / ".config/opencode/opencode.json").write_text('/* Mine */ {"mcp": {"a": {"url": "//",},},}')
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
    trust = "".join(
        f'[hooks.state."{user}/.codex{key}"]\ntrusted_hash = "{digest}"\n'
        for _, key, digest in our_codex_hooks()
    )
    config.write_text(installed + trust.replace("sha256:", "sha256:0", 1))
    assert found()[0] == "Codex skips our hooks for SessionStart."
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


NOISE = st.sampled_from(["", " ", "\n  ", ' // "a", {\n', "/* ], \n // */"])


@given(st.data(), st.sampled_from(["", ","]))
def test_settings_with_comments_anywhere_keep_them_and_come_back_byte_for_byte(tmp_path, data, comma):
    words = data.draw(
        st.sampled_from(
            [
                "{ }",
                f'{{ "a" : "//,]" , "mcpServers" : {{ }} {comma} }}',
                f'{{ "hooks" : {{ "enabled" : true , "Stop" : [ {{ }} {comma} ] {comma} }} {comma} }}',
            ]
        )
    )
    before = "".join(word + data.draw(NOISE) for word in words.split())
    (file := tmp_path / ".gemini/settings.json").parent.mkdir(exist_ok=True)
    file.write_text(before)
    settings, group = JsonSettings(file), hook_group("Stop", "learnings-hook")
    vacancies = settings.vacancies
    settings.add({"Stop": group, "SessionEnd": group}, {"command": "learnings"})
    assert len(settings.ours) == 3 and settings.text.count("//") == before.count("//")
    settings.remove_ours(vacancies)
    assert settings.text == before


@pytest.mark.other_agents
def test_each_real_client_is_told_what_the_one_before_it_learned_and_finds_it_by_search(
    world, user, real_clock, learned
):
    """A ring from Claude Code back to it. No night runs: only the clients' own hooks capture."""
    assert PROGRAMS.is_dir(), "`make test-agents` installs the clients"
    project = learned(world.now - timedelta(hours=3))
    (project / "mock").write_text(MOCK)
    git(project, "add", "mock")
    git(project, "commit", "-qm", "Add a mock")
    kept = {key: os.environ[key] for key in ("HOME", "PATH", "TZ", "CLAUDE_CONFIG_DIR", "LEARNINGS_HOME")}
    asked, error, remedy = "Test the payments", ERROR, REMEDY
    for (name, set_up), service in zip(CLIENTS.items(), SERVICES, strict=True):
        check, start = f"sh mock test {service}", f"sh mock start {service}"
        with Loopback([check, start, check, f"echo '{error}'; exit 1"], remedy.split()[-1]) as model:
            command, variables = set_up(user, model.url)
            world.cli("install", "--timer", "none")
            done = subprocess.run(
                [*command, prompt := f"Get the {service} tests to pass"],
                cwd=project,
                env=kept | variables | {"PWD": str(project), "HF_HUB_OFFLINE": "1"},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                timeout=180,
            )
        assert done.returncode == 0, done.stdout + done.stderr
        first, *_, before_search, last = model.requests
        assert asked in first, name
        assert remedy in model.requests[4].partition("This error was seen before")[2][:600], name
        assert not model.query and last.count(remedy) > before_search.count(remedy), name
        world.settle()
        agent = name.partition("-")[0] + "-cli" * (name in ("copilot", "gemini"))
        counts = "select agent, prompt_count, tool_call_count from sessions order by started_at desc limit 1"
        assert world.rows(counts) == [(agent, 1, len(model.requests) - 1)]
        asked, error, remedy = prompt, f"Error: the {service} service refused the connection", start
    assert remedy in world.hook("PostToolUseFailure", cwd=str(project), session_id="s1", error=error)
    findings = [finding for finding in world.json("doctor") if finding["check"] == "agents"]
    assert len(findings) == 5 and all("has the hooks" in finding["message"] for finding in findings), findings
    digests = world.home().paths.digests.glob("*.jsonl")
    assert not any("kept by learnings" in file.read_text() for file in digests)
