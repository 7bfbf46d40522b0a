"""Checks what is installed and configured: hooks, timer, remote, host, trackers and analyst."""

import difflib
import shlex
import shutil
from collections.abc import Sequence
from pathlib import Path

from learnings_assets.analysts.claude.keys import api_key
from learnings_assets.analysts.claude.prices import cost_usd
from learnings_assets.analysts.claude.transport import Usage
from learnings_assets.archive.machines import heartbeat_file
from learnings_assets.archive.repository import Repository
from learnings_assets.domain.errors import LearningsError
from learnings_assets.domain.text.strings import one_line, plural
from learnings_assets.git import GitError
from learnings_assets.home.clock import Clock
from learnings_assets.home.paths import Paths
from learnings_assets.home.receipt import receipt_of
from learnings_assets.home.run_report import last_setbacks
from learnings_assets.services.catch_up import WORKER_FAULT
from learnings_assets.services.daily import LAST_ROUND
from learnings_assets.services.doctor.checking import NOTICE_DAYS, Results, age_days, open_snapshot
from learnings_assets.services.install import changes_for, programs_of
from learnings_assets.settings import Settings
from learnings_assets.system.agents import other_agents, settings_file
from learnings_assets.system.codex_trust import untrusted_codex_hooks
from learnings_assets.system.json_settings import JsonSettings
from learnings_assets.system.timers import all_timers, usual_timer

_INSTALL = "Run `learnings install`."


def check_hooks(paths: Paths, clock: Clock, events: Sequence[str], fault: Path) -> Results:
    """Check that Claude Code runs a hook for each of `events`, and that no hook or worker has failed."""
    settings = JsonSettings(settings_file())
    plugins = settings.values.get("enabledPlugins") or {}
    has_plugin = any(is_on and name.startswith("learnings@") for name, is_on in plugins.items())
    commands = [shlex.split(command) for command in dict.fromkeys(c for _, c in settings.commands)]
    programs = [word for words in commands for word in words[:-2] or words if word != "-E"]
    programs += ["learnings-hook"] * has_plugin
    if not programs:
        yield (
            "broken" if str(settings.file) in receipt_of(paths) else "warning",
            f"They are not in {settings.file}.",
            _INSTALL,
        )
    elif settings.values.get("disableAllHooks"):
        yield "broken", f"disableAllHooks is set in {settings.file}.", "Remove it."
    elif missing := [name for name in programs if not shutil.which(name)]:
        yield "broken", f"{missing[0]} is not found.", "Put it on PATH." if has_plugin else _INSTALL
    elif has_plugin and commands:
        yield "warning", "Both the plugin and the settings run them.", "Disable the plugin."
    elif commands and (absent := [event for event in events if event not in dict(settings.commands)]):
        if absent == ["PreToolUse"]:  # all that an earlier release installed still works
            yield "warning", "The one that gives a file's decisions and traps (PreToolUse) is new.", _INSTALL
        else:
            yield "broken", f"There is none for {', '.join(absent)}.", _INSTALL
    elif others := [words[-1] for words in commands if words[2:] and Path(words[-1]) != paths.folder]:
        yield "warning", f"They capture into another home, {others[0]}.", _INSTALL
    else:
        yield "ok", "From the plugin." if has_plugin else f"In {settings.file}.", ""
    if fault.exists() and age_days(clock, fault.stat().st_mtime) < NOTICE_DAYS:
        said = one_line(fault.read_text("utf-8", "replace"), 200)
        yield "warning", f"A hook did nothing: {said}.", f"Run `learnings catch-up`, and delete {fault}."
    if (failed := paths.folder / WORKER_FAULT).exists():
        said = one_line(failed.read_text("utf-8", "replace"), 300).rstrip(".")
        yield "broken", f"The last capture failed: {said}.", "Then run `learnings catch-up`."


def check_agents(paths: Paths) -> Results:
    """Check that each other agent on this machine has what `install` would give it."""
    for agent, files in other_agents(programs_of(paths)).items():
        try:
            changes = list(changes_for(paths, files))
            untrusted = untrusted_codex_hooks() if agent == "Codex" else []
        except LearningsError as error:
            yield "warning", f"{agent}: {error}", ""
            continue
        if changes:
            yield (
                "warning",
                f"{agent} is not set up for this version. Missing or outdated: {changes[0].what}.",
                _INSTALL,
            )
        elif untrusted:
            yield (
                "warning",
                f"Codex skips our hooks for {', '.join(untrusted)}.",
                "Trust them in its `/hooks`.",
            )
        else:
            yield "ok", f"{agent} has the hooks and the MCP server.", ""


def _needs_a_key(settings: Settings) -> bool:
    return (settings.analyst, settings.api_provider) == ("claude-api", "anthropic")


def check_timer(paths: Paths, settings: Settings, clock: Clock) -> Results:
    timer = next((timer for timer in all_timers().values() if timer.present()), None)
    last = paths.folder / LAST_ROUND
    if not timer:
        remedy = _INSTALL if usual_timer() else "Have something run `learnings daily` hourly."
        yield "warning", "There is none, so nothing runs by itself at night.", remedy
    elif not timer.is_active():
        yield "broken", f"The {timer.name} timer is not active.", _INSTALL
    elif last.exists() and (age := age_days(clock, last.stat().st_mtime)) > settings.silent_machine_days + 1:
        yield "broken", f"The {timer.name} timer last worked {age:.0f} days ago.", _INSTALL
    elif _needs_a_key(settings) and not settings.api_key_command:
        yield "warning", "The timer may have no API key.", "Set api_key_command in config.toml."
    else:
        yield "ok", f"{timer.name}: {'the nightly' if settings.is_host else 'catch-up'}, once a day.", ""


def check_remote(repository: Repository) -> Results:
    if not repository.exists or not repository.remote:
        yield "ok", "None: the archive is on this machine only.", ""
        return
    unpushed = repository.unpushed_count
    kept = f" {plural(unpushed, 'commit')} not pushed yet." if unpushed else ""
    try:
        repository.reach()
    except GitError as error:
        remedy = "Check the network, and that git can reach it without asking for a password."
        yield "broken", f"It cannot be reached: {str(error).rstrip('.')}.{kept}", remedy
    else:
        yield (
            ("warning", kept.strip(), "Run `learnings catch-up`.")
            if kept
            else ("ok", "It has every commit.", "")
        )


def check_host(paths: Paths, settings: Settings) -> Results:
    """Warn if the host is another machine, and has never written a heartbeat."""
    host = settings.host
    if not settings.is_host and not heartbeat_file(paths.archive, host).exists():
        remedy = "Run `learnings run` there, or choose another with `learnings init --host NAME`."
        yield "warning", f"{host} has not been heard from, and only it files and seals.", remedy


def check_trackers(paths: Paths, settings: Settings) -> Results:
    """Warn of trackers that are set for a project that is not known."""
    if not settings.trackers:
        return
    with open_snapshot(paths) as tables:
        projects = tables.column("transcripts/select_projects")
    # The snapshot may be older than an alias. Before the first session, no name can be told from a typo.
    known = {*(settings.aliases.get(name, name) for name in projects), settings.workflow_project}
    by_folded = {name.casefold(): name for name in sorted(known)}
    for name in settings.trackers if projects else ():
        if name not in known:
            (closest,) = difflib.get_close_matches(name.casefold(), by_folded, 1, cutoff=0)
            meant = settings.aliases.get(name, by_folded[closest])
            found = f"No known project is called {name!r}, so its tracker is not used."
            yield "warning", found, f"If you meant {meant!r}, correct it in config.toml."


def check_analyst(paths: Paths, settings: Settings) -> Results:
    """Check that the analyst has its key or program and its prices, and left no work pending."""
    if _needs_a_key(settings):
        api_key(settings.api_key_command)
    if settings.analyst == "claude-cli" and not shutil.which(Path(settings.claude_program).expanduser()):
        yield (
            "broken",
            f"{settings.claude_program} is not found.",
            "Install Claude Code, or set claude_program.",
        )
        return
    for model in settings.models if settings.analyst != "offline" else ():
        cost_usd(model, Usage(), settings.prices)
    if settings.analyst != "offline" and (undone := last_setbacks(paths)):
        yield "warning", f"The last run left work pending: {undone[0]}", "See `learnings status`."
    else:
        yield (
            "ok",
            settings.analyst + ("." if settings.analyst == "offline" else ", without trying a call."),
            "",
        )
