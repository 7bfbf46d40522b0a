"""Checks the set-up. It repairs nothing, calls no model, and works when the home does not."""

import difflib
import os
import shlex
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Literal

from filelock import FileLock, Timeout
from msgspec import Struct

from learnings_assets.analysts.claude.keys import api_key
from learnings_assets.analysts.claude.prices import cost_usd
from learnings_assets.analysts.claude.transport import Usage
from learnings_assets.archive.machines import heartbeat_file
from learnings_assets.domain.errors import LearningsError
from learnings_assets.domain.text.strings import one_line, plural
from learnings_assets.git import GitError
from learnings_assets.home.home import Home
from learnings_assets.home.run_report import describe, last_setbacks
from learnings_assets.pipeline.sessions.unread import all_transcripts, unread_transcripts
from learnings_assets.services.catch_up import WORKER_FAULT
from learnings_assets.services.daily import LAST_ROUND
from learnings_assets.services.install import receipt_of
from learnings_assets.system.claude_settings import ClaudeSettings, settings_file
from learnings_assets.system.timers import all_timers, usual_timer
from learnings_assets.warehouse.database import DamagedDatabaseError, OutdatedDatabaseError, Warehouse

Level = Literal["ok", "warning", "broken"]
Found = Iterator[tuple[Level, str, str]]  # with what was found, and the remedy
_DAY_SECONDS, _PURGE_DAYS, _NOTICE_DAYS = 86400, 30, 7
_INSTALL = "Run `learnings install`."


class Finding(Struct, frozen=True):
    check: str
    level: Level
    message: str
    remedy: str = ""


def examine(home: Home, events: Sequence[str], hook_fault: str) -> list[Finding]:
    checks: dict[str, Callable[[], Found]] = {
        "home": lambda: _home(home),
        "hooks": lambda: _hooks(home, events, home.paths.folder / hook_fault),
        "timer": lambda: _timer(home),
        "remote": lambda: _remote(home),
        "host": lambda: _host(home),
        "trackers": lambda: _trackers(home),
        "analyst": lambda: _analyst(home),
        "database": lambda: _database(home),
        "files": lambda: _files(home),
        "transcripts": lambda: _transcripts(home),
    }
    findings = []
    for name, check in checks.items():
        try:
            findings += [Finding(name, *found) for found in check()]
        except LearningsError as error:  # its message ends in the remedy
            findings.append(Finding(name, "broken", describe(error)))
        except Exception as error:
            findings.append(
                Finding(name, "broken", f"{describe(error)}.", "Put that right, and run this again.")
            )
    return findings


def _age_days(home: Home, at: float) -> float:
    return (home.clock.now().timestamp() - at) / _DAY_SECONDS


def _home(home: Home) -> Found:
    if not home.paths.folder.exists():
        yield "warning", f"{home.paths.folder} is not set up yet.", "Run `learnings run`."
        return
    if home.repository.exists and not home.repository.is_ours_to_mend:
        home.repository.require_settled()
    try:
        for folder in filter(
            Path.is_dir, (home.paths.folder, home.paths.archive, home.paths.folder / "digests")
        ):
            if not folder.stat().st_mode & 0o200:
                raise PermissionError(f"{folder} is read-only")
            with tempfile.TemporaryFile(dir=folder) as file:
                file.write(b"\n")
    except OSError as error:
        yield (
            "broken",
            f"It cannot be written: {describe(error)}.",
            "Make it writable, with room on its disk.",
        )
    else:
        yield "ok", str(home.paths.folder), ""


def _hooks(home: Home, events: Sequence[str], fault: Path) -> Found:
    settings = ClaudeSettings(settings_file())
    plugins = settings.values.get("enabledPlugins") or {}
    has_plugin = any(is_on and name.startswith("learnings@") for name, is_on in plugins.items())
    commands = [shlex.split(command) for command in dict.fromkeys(c for _, c in settings.commands)]
    programs = [words[0] for words in commands] + ["learnings-hook"] * has_plugin
    if not programs:
        yield (
            "broken" if str(settings.file) in receipt_of(home) else "warning",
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
        yield "broken", f"There is none for {', '.join(absent)}.", _INSTALL
    elif others := [words[2] for words in commands if words[2:] and Path(words[2]) != home.paths.folder]:
        yield "warning", f"They capture into another home, {others[0]}.", _INSTALL
    else:
        yield "ok", "From the plugin." if has_plugin else f"In {settings.file}.", ""
    if fault.exists() and _age_days(home, fault.stat().st_mtime) < _NOTICE_DAYS:
        said = one_line(fault.read_text("utf-8", "replace"), 200)
        yield "warning", f"A hook did nothing: {said}.", f"Run `learnings catch-up`, and delete {fault}."
    if (failed := home.paths.folder / WORKER_FAULT).exists():
        said = one_line(failed.read_text("utf-8", "replace"), 300).rstrip(".")
        yield "broken", f"The last capture failed: {said}.", "Then run `learnings catch-up`."


def _timer(home: Home) -> Found:
    timer = next((timer for timer in all_timers().values() if timer.present()), None)
    last = home.paths.folder / LAST_ROUND
    if not timer:
        remedy = _INSTALL if usual_timer() else "Have something run `learnings daily` hourly."
        yield "warning", "There is none, so nothing runs by itself at night.", remedy
    elif not timer.is_active():
        yield "broken", f"The {timer.name} timer is not active.", _INSTALL
    elif (
        last.exists()
        and (age := _age_days(home, last.stat().st_mtime)) > home.settings.silent_machine_days + 1
    ):
        yield "broken", f"The {timer.name} timer last worked {age:.0f} days ago.", _INSTALL
    elif home.settings.analyst == "claude-api" and not home.settings.api_key_command:
        yield "warning", "The timer may have no API key.", "Set api_key_command in config.toml."
    else:
        yield "ok", f"{timer.name}: {'the nightly' if home.settings.is_host else 'catch-up'}, once a day.", ""


def _remote(home: Home) -> Found:
    if not home.repository.exists or not home.repository.remote:
        yield "ok", "None: the archive is on this machine only.", ""
        return
    unpushed = home.repository.unpushed_count
    kept = f" {plural(unpushed, 'commit')} not pushed yet." if unpushed else ""
    try:
        home.repository.reach()
    except GitError as error:
        remedy = "Check the network, and that git can reach it without asking for a password."
        yield "broken", f"It cannot be reached: {str(error).rstrip('.')}.{kept}", remedy
    else:
        yield (
            ("warning", kept.strip(), "Run `learnings catch-up`.")
            if kept
            else ("ok", "It has every commit.", "")
        )


def _host(home: Home) -> Found:
    host = home.settings.host
    if not home.settings.is_host and not heartbeat_file(home.paths.archive, host).exists():
        remedy = "Run `learnings run` there, or choose another with `learnings init --host NAME`."
        yield "warning", f"{host} has not been heard from, and only it files and seals.", remedy


def _trackers(home: Home) -> Found:
    settings = home.settings
    if not settings.trackers:
        return
    with _snapshot(home) as tables:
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


def _analyst(home: Home) -> Found:
    settings = home.settings
    if settings.analyst == "claude-api":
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
    if settings.analyst != "offline" and (undone := last_setbacks(home.paths)):
        yield "warning", f"The last run left work pending: {undone[0]}", "See `learnings status`."
    else:
        yield (
            "ok",
            settings.analyst + ("." if settings.analyst == "offline" else ", without trying a call."),
            "",
        )


def _database(home: Home) -> Found:
    if not home.paths.database.exists():
        yield "ok", "The next run builds it.", ""
        return
    try:
        with (
            FileLock(home.paths.folder / "lock", timeout=0),
            Warehouse(home.paths.database, is_read_only=True) as tables,
        ):
            yield "ok", f"{plural(tables.rows('status/count_everything')[0]['sessions'], 'session')}.", ""
    except Timeout:
        yield "ok", "A run is writing it.", ""
    except OutdatedDatabaseError:
        yield "ok", "The next run rebuilds it for this version.", ""
    except DamagedDatabaseError as error:
        yield "broken", f"{error}.", "Run `learnings rebuild`."


def _snapshot(home: Home) -> Warehouse:
    try:
        return Warehouse(home.paths.snapshot, is_read_only=True)
    except (DamagedDatabaseError, OutdatedDatabaseError):
        return Warehouse(None)


def _files(home: Home) -> Found:
    with _snapshot(home) as tables:
        faults = tables.rows("warehouse/select_faults")
    for fault in faults:
        yield "warning", f"{fault['path']}: {fault['message']}.", "Correct the file in the archive."
    kept = [file for file in (home.paths.folder / "quarantine").rglob("*") if file.is_file()]
    if kept:
        found = (
            f"{plural(len(kept), 'malformed file')} in {home.paths.folder / 'quarantine'}, since regenerated."
        )
        yield "warning", found, "Copy back what you need, and delete the folder."
    if not faults and not kept:
        yield "ok", "None is malformed or quarantined.", ""


def _transcripts(home: Home) -> Found:
    unknown: set[str] = set()
    oldest = 0.0
    if os.access(home.paths.folder / "digests", os.W_OK):
        with _snapshot(home) as tables, home.digests.open() as digests:
            unknown = {name for faults in digests.faults().values() for name in faults.unknown_types}
            transcripts = all_transcripts(home.paths, home.settings, home.report)
            unread = unread_transcripts(home.settings, tables, digests, transcripts)
        oldest = max((_age_days(home, transcript.modified_ns / 1e9) for transcript in unread), default=0)
    if unknown:
        found = f"Records of unknown types were passed over: {one_line(', '.join(sorted(unknown)), 200)}."
        yield "warning", found, "Upgrade learnings, if your agent is newer."
    days = ClaudeSettings(settings_file()).values.get("cleanupPeriodDays", _PURGE_DAYS)
    days = days if isinstance(days, int) else _PURGE_DAYS
    purge = f"Claude Code deletes them after {plural(days, 'day')}"
    if days < _NOTICE_DAYS:
        yield "warning" if days else "broken", f"{purge}.", f"Raise cleanupPeriodDays in {settings_file()}."
    elif oldest > days - _NOTICE_DAYS:
        yield "warning", f"{purge}, and one is unread after {oldest:.0f}.", "Run `learnings catch-up` now."
    else:
        yield "ok", f"{purge}; what has been read is kept.", ""
