"""Plans what `install` and `uninstall` change outside the home, so that it can be shown first."""

import os
import re
import sys
import sysconfig
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import msgspec

from learnings_assets.domain.errors import LearningsError
from learnings_assets.domain.text.redaction import redact
from learnings_assets.files import to_path, to_text, write_atomically
from learnings_assets.home.home import Home
from learnings_assets.home.paths import Paths
from learnings_assets.home.receipt import RECEIPT, receipt_of
from learnings_assets.settings import Settings
from learnings_assets.system.agents import (
    AgentFile,
    Programs,
    Wanted,
    claude_code,
    opened,
    other_agents,
    servers_file,
    settings_file,
)
from learnings_assets.system.json_settings import PROGRAM
from learnings_assets.system.timers import Job, Timer, all_timers

# A timer starts with next to no environment. No key is ever written in one.
_SETTINGS = re.compile(
    r"CLAUDE_CONFIG_DIR|(?:CODEX|COPILOT|GEMINI_CLI|XDG_DATA|XDG_CONFIG|HF)_HOME|PI_CODING_AGENT_\w*DIR"
    r"|(?:ANTHROPIC|AWS|VERTEX|CLOUD_ML|CLOUDSDK|GOOGLE|GH)_\w+|GITHUB_TOKEN|CLAUDE_CODE_(?:USE|SKIP|CLIENT|OAUTH)_\w+"
    r"|(?i:(?:https?|all|no)_proxy)|SSL_CERT_\w+|\w+_CA_(?:BUNDLE|CERTS)|GIT_SS[HL]\w*"
)
_SECRET = re.compile(r"KEY|TOKEN|SECRET|PASS|HEADERS")
_TIMER_PROGRAMS = ("git", "gh", "ssh", "claude", "node")


@dataclass(frozen=True)
class Change:
    """One change outside the home: a heading and lines to show, and the function that makes it."""

    what: str
    lines: Sequence[str]
    make: Callable[[], object]


def _installed_program(name: str) -> Path:
    folders = (sysconfig.get_path("scripts"), Path(sys.argv[0]).absolute().parent)
    if found := next((path for folder in folders if (path := Path(folder) / name).is_file()), None):
        return found
    raise LearningsError(f"{name} is not in {folders[0]}. Install the package again.")


def hook_command(paths: Paths) -> list[str]:
    """Return the words of the hook's command.

    With `-E`, a project's PYTHONPATH cannot keep Python from starting.
    """
    return [
        to_text(sys.executable),
        "-E",
        to_text(_installed_program(PROGRAM)),
        "--home",
        to_text(paths.folder),
    ]


def _timer_variables() -> dict[str, str]:
    return {
        name: value
        for name, value in sorted(os.environ.items())
        if _SETTINGS.fullmatch(name)
        and value.isprintable()
        and not _SECRET.search(name)
        and value
        and redact(value) == value
    }


def dropped_variables() -> list[str]:
    """Return the variables that bear on a run and that the timer does not get."""
    bearing = (
        n
        for n, value in os.environ.items()
        if value and (_SETTINGS.fullmatch(n) or n.startswith("LEARNINGS_"))
    )
    return sorted({*bearing} - {*_timer_variables(), "LEARNINGS_HOME"})


def timer_job(paths: Paths, settings: Settings) -> Job:
    """Return the command that the timer runs, with the smallest environment that it needs."""
    path = os.environ.get("PATH", "").split(os.pathsep)
    chosen = f"{settings.claude_program} {settings.api_key_command}"
    needed = [
        *_TIMER_PROGRAMS,
        *re.findall(r"\w[\w.+-]*", chosen),
    ]  # any word of a shell command may be a program
    folders = (f for f in path if f.startswith("/") and any((Path(f) / name).exists() for name in needed))
    environment = {
        "PATH": os.pathsep.join(dict.fromkeys([*folders, "/usr/bin", "/bin"])),
        "LEARNINGS_HOME": str(paths.folder),
        **_timer_variables(),
    }
    command = [str(_installed_program("learnings")), "daily"]
    if not "".join([*command, *environment.values()]).isprintable():
        raise LearningsError("A timer cannot be given a path with a line end in it. Rename that folder.")
    return Job(command, environment, settings.nightly_time.minute, paths.folder / "daily.log")


def programs_of(paths: Paths) -> Programs:
    return Programs(hook_command(paths), to_text(_installed_program("learnings")), to_text(paths.folder))


def changes_for(paths: Paths, files: Iterable[Wanted], agent: str = "") -> Iterator[Change]:
    """Yield a change for each file that does not hold what is wanted."""
    receipt = receipt_of(paths)

    def save(settings: AgentFile, vacancies: list[str]) -> None:
        noted = receipt_of(paths) | {to_text(settings.file): vacancies}
        write_atomically(paths.folder / RECEIPT, msgspec.json.encode(noted))
        settings.save()

    for what, file, content in files:
        settings, name = opened(file), to_text(file)
        before = settings.ours
        vacancies = receipt[name] if before and name in receipt else settings.vacancies
        settings.remove_ours(vacancies)
        settings.add(*content)
        if sorted(before) != sorted(settings.ours):
            lines = [*(f"- {line}" for line in before), *(f"+ {line}" for line in settings.ours)]
            yield Change(
                f"{what}{agent and f' for {agent}'} in {file}", lines, partial(save, settings, vacancies)
            )


def plan_install(
    home: Home, events: Sequence[str], timer: Timer | None, warn: Callable[[str], None]
) -> Iterator[Change]:
    """Yield the changes that add or correct each agent's hooks and MCP server, and the timer."""
    programs = programs_of(home.paths)
    yield from changes_for(home.paths, claude_code(programs, events))
    for agent, files in other_agents(programs).items():
        try:
            yield from list(changes_for(home.paths, files, agent))
        except LearningsError as error:
            warn(f"Warning: {agent} is not set up. {error}")
    if timer:
        yield from _remove_timers(but=timer.name)
        job = timer_job(home.paths, home.settings)
        if timer.present() != timer.wanted(job) or not timer.is_active():
            yield Change(
                f"A {timer.name} timer", _diff_lines("+", timer.wanted(job)), partial(timer.install, job)
            )


def plan_uninstall(home: Home) -> Iterator[Change]:
    """Yield the changes that take out all that `install` added."""
    receipt = {to_text(file): ["."] for file in (settings_file(), servers_file())} | receipt_of(home.paths)
    for name, vacancies in receipt.items():
        settings = opened(to_path(name))
        if lines := [f"- {line}" for line in settings.ours]:
            settings.remove_ours(vacancies)
            yield Change(f"In {settings.file}", lines, partial(settings.save, vacancies))
    yield from _remove_timers()


def remove_receipt(paths: Paths) -> None:
    (paths.folder / RECEIPT).unlink(missing_ok=True)


def _remove_timers(but: str = "") -> Iterator[Change]:
    for timer in all_timers().values():
        if timer.name != but and (texts := timer.present()):
            yield Change(f"The {timer.name} timer", _diff_lines("-", texts), timer.uninstall)


def _diff_lines(sign: str, texts: dict[str, str]) -> list[str]:
    return [
        line
        for place, text in texts.items()
        for line in (f"In {place}:", *(f"{sign} {line}" for line in text.splitlines() if line))
    ]
