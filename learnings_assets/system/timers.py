"""Installs an hourly job with systemd, launchd or cron.

The job works once a day, so a missed or failed run is made up.
"""

import os
import plistlib
import shlex
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from learnings_assets.domain.errors import LearningsError
from learnings_assets.domain.text.strings import one_line
from learnings_assets.files import write_atomically

ABOUT = "learnings: once a day, the nightly on the host and catch-up elsewhere"


@dataclass(frozen=True)
class Job:
    command: Sequence[str]
    environment: Mapping[str, str]
    minute: int
    log: Path


class Timer(Protocol):
    """A system scheduler that can run the job."""

    name: str

    def wanted(self, job: Job) -> dict[str, str]:
        """Return the texts that `install` would write, by location."""

    def present(self) -> dict[str, str]: ...

    def is_active(self) -> bool: ...

    def install(self, job: Job) -> None: ...

    def uninstall(self) -> None: ...


def _run(*command: str, stdin: str = "") -> str:
    try:
        done = subprocess.run(command, input=os.fsencode(stdin), capture_output=True, timeout=30)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise LearningsError(f"`{command[0]}` could not be run ({error}).") from None
    if done.returncode:
        raise LearningsError(f"`{shlex.join(command)}` failed: {one_line(os.fsdecode(done.stderr), 200)}")
    return os.fsdecode(done.stdout)


def _succeeds(*command: str) -> bool:
    with suppress(LearningsError):
        _run(*command)
        return True
    return False


def _read(files: Sequence[Path]) -> dict[str, str]:
    return {str(file): file.read_text("utf-8", "replace") for file in files if file.is_file()}


def _write(texts: Mapping[str, str]) -> None:
    for name, text in texts.items():
        write_atomically(Path(name), text, 0o644)


class Systemd:
    name = "systemd"

    def __init__(self) -> None:
        folder = Path(os.environ.get("XDG_CONFIG_HOME") or "~/.config").expanduser() / "systemd" / "user"
        self.service, self.timer = folder / "learnings.service", folder / "learnings.timer"

    def wanted(self, job: Job) -> dict[str, str]:
        def quoted(word: str) -> str:
            return '"' + word.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%") + '"'

        variables = "".join(f"Environment={quoted(f'{name}={v}')}\n" for name, v in job.environment.items())
        start, head = " ".join(map(quoted, job.command)), f"[Unit]\nDescription={ABOUT}\n\n"
        calendar = f"OnCalendar=*-*-* *:{job.minute:02}:00\nPersistent=true\n"
        return {
            str(self.service): f"{head}[Service]\nType=oneshot\nNice=10\n{variables}ExecStart={start}\n",
            str(self.timer): f"{head}[Timer]\n{calendar}\n[Install]\nWantedBy=timers.target\n",
        }

    def present(self) -> dict[str, str]:
        return _read([self.service, self.timer])

    def is_active(self) -> bool:
        return _succeeds("systemctl", "--user", "is-active", self.timer.name)

    def install(self, job: Job) -> None:
        _write(self.wanted(job))
        _run("systemctl", "--user", "daemon-reload")
        _run("systemctl", "--user", "enable", "--now", self.timer.name)

    def uninstall(self) -> None:
        _succeeds("systemctl", "--user", "disable", "--now", self.timer.name)
        for file in (self.service, self.timer):
            file.unlink(missing_ok=True)
        _succeeds("systemctl", "--user", "daemon-reload")


class Launchd:
    name, label = "launchd", "local.learnings.daily"

    def __init__(self) -> None:
        self.file = Path.home() / "Library" / "LaunchAgents" / f"{self.label}.plist"
        self.domain = f"gui/{os.getuid()}"

    def wanted(self, job: Job) -> dict[str, str]:
        agent = {
            "Label": self.label,
            "ProgramArguments": list(job.command),
            "EnvironmentVariables": dict(job.environment),
            "StartCalendarInterval": {"Minute": job.minute},
            "ProcessType": "Background",
            "StandardOutPath": str(job.log),
            "StandardErrorPath": str(job.log),
        }
        return {str(self.file): plistlib.dumps(agent).decode()}

    def present(self) -> dict[str, str]:
        return _read([self.file])

    def is_active(self) -> bool:
        return _succeeds("launchctl", "print", f"{self.domain}/{self.label}")

    def install(self, job: Job) -> None:
        self.uninstall()
        _write(self.wanted(job))
        _run("launchctl", "bootstrap", self.domain, str(self.file))

    def uninstall(self) -> None:
        _succeeds("launchctl", "bootout", f"{self.domain}/{self.label}")
        self.file.unlink(missing_ok=True)


class Cron:
    name = "cron"

    def wanted(self, job: Job) -> dict[str, str]:
        words = ["env", *(f"{name}={value}" for name, value in job.environment.items()), *job.command]
        command = f"{shlex.join(words)} >>{shlex.quote(str(job.log))} 2>&1"
        command = command.replace("%", "\\%")  # cron takes a bare one for a line end
        return {"your crontab": f"{job.minute} * * * * {command} # {ABOUT}\n"}

    def lines(self) -> list[str]:
        """Return the crontab's lines.

        Raise if it cannot be listed, so that it is not taken for empty and overwritten.
        """
        try:
            return [f"{line}\n" for line in _run("crontab", "-l").removesuffix("\n").split("\n")]
        except LearningsError as error:
            if "no crontab" in str(error).lower() or "can't open" in str(error):
                return []
            raise

    def present(self) -> dict[str, str]:
        with suppress(LearningsError):
            if ours := "".join(line for line in self.lines() if ABOUT in line):
                return {"your crontab": ours}
        return {}

    def is_active(self) -> bool:
        return any(not line.startswith("#") for text in self.present().values() for line in text.splitlines())

    def install(self, job: Job) -> None:
        theirs = [line for line in self.lines() if ABOUT not in line]
        _run("crontab", "-", stdin="".join([*theirs, *self.wanted(job).values()]))

    def uninstall(self) -> None:
        if theirs := "".join(line for line in self.lines() if ABOUT not in line):
            _run("crontab", "-", stdin=theirs)
        else:
            _run("crontab", "-r")


def all_timers() -> dict[str, Timer]:
    return {timer.name: timer for timer in (Launchd(), Systemd(), Cron())}


def usual_timer() -> Timer | None:
    """Return the scheduler to use on this system, or None if none works."""
    if sys.platform == "darwin":
        return Launchd()
    if _succeeds("systemctl", "--user", "show-environment"):
        return Systemd()
    with suppress(LearningsError):
        Cron().lines()
        return Cron()
    return None
