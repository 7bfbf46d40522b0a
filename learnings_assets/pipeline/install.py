"""Plans what `install` and `uninstall` change outside the home, so that it can be shown first."""

import os
import shlex
import sys
import sysconfig
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import msgspec
from msgspec import Struct

from learnings_assets.domain.errors import LearningsError
from learnings_assets.domain.redaction import redact
from learnings_assets.files import to_text, write_atomically
from learnings_assets.pipeline.home import Home
from learnings_assets.system.claude_settings import PROGRAM, ClaudeSettings, settings_file
from learnings_assets.system.timers import Job, Timer, all_timers

_RECEIPT = "installed.json"
# A timer starts with next to no environment. No key is ever written in one.
_PASSED_ON = ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "ANTHROPIC_BASE_URL", "GH_HOST")
_NEEDED = ("git", "gh", "ssh", "claude", "node")


@dataclass(frozen=True)
class Change:
    what: str
    lines: Sequence[str]
    make: Callable[[], object]


class Receipt(Struct):
    settings_file: str
    vacancies: list[str]


def receipt_of(home: Home) -> Receipt | None:
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.json.decode((home.folder / _RECEIPT).read_bytes(), type=Receipt)
    return None


def program(name: str) -> Path:
    folders = (sysconfig.get_path("scripts"), Path(sys.argv[0]).absolute().parent)
    if found := next((path for folder in folders if (path := Path(folder) / name).is_file()), None):
        return found
    raise LearningsError(f"{name} is not in {folders[0]}. Install the package again.")


def timer_job(home: Home) -> Job:
    path = os.environ.get("PATH", "").split(os.pathsep)
    folders = (f for f in path if f.startswith("/") and any((Path(f) / name).exists() for name in _NEEDED))
    environment = {
        "PATH": os.pathsep.join(dict.fromkeys([*folders, "/usr/bin", "/bin"])),
        "LEARNINGS_HOME": str(home.folder),
        **{name: value for name in _PASSED_ON if (value := os.environ.get(name)) and redact(value) == value},
    }
    command = [str(program("learnings")), "daily"]
    if not "".join([*command, *environment.values()]).isprintable():
        raise LearningsError("A timer cannot be given a path with a line end in it. Rename that folder.")
    return Job(command, environment, home.settings.nightly_time.minute, home.folder / "daily.log")


def plan_install(home: Home, events: Sequence[str], timer: Timer | None) -> Iterator[Change]:
    file, receipt = settings_file(), receipt_of(home)
    settings = ClaudeSettings(file)
    command = shlex.join([to_text(program(PROGRAM)), "--home", to_text(home.folder)])
    if sorted(settings.commands) != sorted((event, command) for event in events):
        is_again = receipt and receipt.settings_file == to_text(file) and settings.commands
        kept = Receipt(to_text(file), receipt.vacancies if receipt and is_again else settings.vacancies)
        lines = [f"- {event}: {old}" for event, old in settings.commands]
        settings.remove_hooks(kept.vacancies)
        settings.add_hooks(events, command)

        def save() -> None:
            write_atomically(home.folder / _RECEIPT, msgspec.json.encode(kept))
            settings.save()

        yield Change(f"Hooks in {file}", [*lines, *(f"+ {event}: {command}" for event in events)], save)
    if timer:
        yield from _remove_timers(but=timer.name)
        job = timer_job(home)
        if timer.present() != timer.wanted(job) or not timer.is_active():
            yield Change(
                f"A {timer.name} timer", _listed("+", timer.wanted(job)), partial(timer.install, job)
            )


def plan_uninstall(home: Home) -> Iterator[Change]:
    receipt = receipt_of(home)
    for file in dict.fromkeys([*([Path(receipt.settings_file)] if receipt else []), settings_file()]):
        settings = ClaudeSettings(file)
        if lines := [f"- {event}: {command}" for event, command in settings.commands]:
            vacancies = receipt.vacancies if receipt and receipt.settings_file == to_text(file) else ["."]
            settings.remove_hooks(vacancies)
            yield Change(f"Hooks in {file}", lines, partial(settings.save, vacancies))
    yield from _remove_timers()


def forget_receipt(home: Home) -> None:
    (home.folder / _RECEIPT).unlink(missing_ok=True)


def _remove_timers(but: str = "") -> Iterator[Change]:
    for timer in all_timers().values():
        if timer.name != but and (texts := timer.present()):
            yield Change(f"The {timer.name} timer", _listed("-", texts), timer.uninstall)


def _listed(sign: str, texts: dict[str, str]) -> list[str]:
    return [
        line
        for place, text in texts.items()
        for line in (f"In {place}:", *(f"{sign} {line}" for line in text.splitlines() if line))
    ]
