"""A scratch user with a history, a home and a clock that the test controls."""

import fcntl
import json
import os
import subprocess
import sys
import time
from datetime import UTC, datetime, timedelta

import psutil
import time_machine

from learnings_assets.demo.script import ClaudeScript, marked_summary
from learnings_assets.home.home import Home
from learnings_assets.home.paths import Paths
from learnings_assets.pipeline.night import run_night
from learnings_assets.settings import load_settings
from learnings_assets.warehouse.columns import public_views
from tests.forks import FORKS


def at(moment):
    """`03-02 10:00` or `03-02` (noon) in 2026, or a full date. All in UTC."""
    moment = moment if moment[4:5] == "-" else f"2026-{moment}"
    return datetime.fromisoformat(moment if " " in moment else f"{moment} 12:00").replace(tzinfo=UTC)


NOON = at("03-10")  # of the day on which every test takes place, unless it moves its world's clock


def days_ago(count):
    return (NOON - timedelta(days=count)).replace(hour=0, second=1)


def git(folder, *arguments):
    identity = ["-c", "user.name=t", "-c", "user.email=t@localhost"]
    done = subprocess.run(["git", "-C", folder, *identity, *arguments], check=True, capture_output=True)
    return done.stdout.decode(errors="replace").strip()


def measured(*command):
    """What it prints, and its peak memory in MB. A direct child would start with our own peak."""
    measure = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    *printed, peak = subprocess.check_output(
        [sys.executable, "-c", measure, *command], text=True
    ).splitlines()
    return "\n".join(printed), int(peak) * (1 if sys.platform == "darwin" else 1024) / 1e6


def until(answer, what, seconds=240):
    deadline, pause = time.monotonic() + seconds, 0.02
    while not (found := answer()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(pause := min(1, 1.5 * pause))
    return found


class World:
    is_recording = False  # see `night`
    has_real_clock = False  # in the commands that it runs

    def __init__(self, folder):
        self.folder = folder
        self.claude = folder / "claude"
        self.home_folder = folder / "home"
        self.archive = self.home_folder / "archive"
        self.now = NOON
        self.parts = {}  # an analyst

    @property
    def now(self):
        return self._now

    @now.setter
    def now(self, moment):
        self._now = moment
        os.environ["TEST_NOW"] = str(moment.timestamp())

    def home(self):
        return Home(
            Paths.of(self.home_folder), load_settings(self.home_folder), lambda: self.now, **self.parts
        )

    def script(self, session_id, when, cwd="/code/app", **options):
        return ClaudeScript(
            self.claude, session_id, str(cwd), at(when) if isinstance(when, str) else when, **options
        )

    def chat(self, session_id, when, cwd="/code/app", **options):
        script = (
            self.script(session_id, when, cwd, **options)
            .prompt(f"Explain {session_id}")
            .reply("It is simple.")
        )
        script.save()
        return script

    def stated(self, session_id, when, cwd="/code/app", **sections):
        """A session that ends in a marked summary."""
        script = self.script(session_id, when, cwd).prompt("Wrap up")
        script.reply(marked_summary(f"Worked on {session_id}.", **sections)).save()
        return script

    def put(self, path, content):
        file = self.archive / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return file

    def night(self, when=None, may_fail=False, backfill=None, is_recorded=False):
        """Run the product's own loop, and return its report.

        Only if `is_recorded`, or with `pytest --through-dagster`, each request is a Dagster run, as it is for
        the command. That takes a second more.
        """
        self.now = at(when) if when else self.now
        home = self.home()
        if is_recorded or self.is_recording:
            from learnings_assets.defs.start import start_night

            with time_machine.travel(self.now):
                start_night(home, backfill)
        else:
            run_night(home, backfill)
        assert may_fail or not home.report.failures
        return home.report

    def rows(self, query):
        with self.home().published() as tables:
            return [tuple(row.values()) for row in tables.ask(query)]

    def column(self, query):
        return [row[0] for row in self.rows(query)]

    def tables(self):
        return {view: self.rows(f"from {view}") for view in public_views()}

    def head(self):
        return git(self.archive, "rev-parse", "HEAD")

    def files(self, pattern):
        return {
            path.relative_to(self.archive).as_posix(): path.read_bytes()
            for path in self.archive.glob(pattern)
        }

    def cli(self, *arguments, status=0, is_fresh=False, **environment):
        """Run a command in a process of its own: a fork, or if `is_fresh` the installed script."""
        now = "" if self.has_real_clock else str(self.now.timestamp())
        environment = os.environ | {"TEST_NOW": now} | environment
        command = ["learnings", *map(str, arguments)]
        if is_fresh:
            done = subprocess.run(command, capture_output=True, encoding="utf-8", env=environment)
        else:
            done = FORKS.command(command, environment)
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode == status, done.stdout + done.stderr
        return done

    def hook(self, event, script=None, waits=True, **fields):
        """Runs the hook as the client would, and returns what it printed."""
        session = {"session_id": script.session_id, "transcript_path": str(script.save())} if script else {}
        payload = json.dumps({"hook_event_name": event, "cwd": script and script.cwd, **session, **fields})
        done = subprocess.run(["learnings-hook"], input=payload, capture_output=True, text=True, check=True)
        assert done.stderr == ""
        if waits:
            self.settle()
        return done.stdout

    def processes(self):
        """Whatever runs with this home in its environment: workers, and all that they start."""
        mine = {os.getpid(), *(parent.pid for parent in psutil.Process().parents())}
        return [
            process
            for process in psutil.process_iter(["environ", "status"])
            if (process.info["environ"] or {}).get("LEARNINGS_HOME") == str(self.home_folder)
            and process.pid not in mine
            and process.info["status"] != psutil.STATUS_ZOMBIE
        ]

    def settle(self):
        """Waits for the worker, which holds its lock from before the hook returns."""
        if (self.home_folder / "worker.lock").exists():
            with (self.home_folder / "worker.lock").open() as lock:
                fcntl.flock(lock, fcntl.LOCK_SH)
        until(lambda: not self.processes(), "the worker to end", 120)

    def json(self, *arguments):
        return json.loads(self.cli(*arguments, "--json").stdout)


class Checkout:
    def __init__(self, root):
        self.root, self.tickets = root, root / ".tickets"
        self.tickets.mkdir(parents=True)
        git(root, "init", "-q")

    def add(self, ticket_id, title, closed=None):
        """A person's ticket, as tk writes it."""
        head = f"---\nid: {ticket_id}\nstatus: open\ndeps: []\ntype: task\npriority: 2\n---\n"
        (self.tickets / f"{ticket_id}.md").write_text(f"{head}# {title}\n\nIts own words.\n")
        if closed:
            self.close(ticket_id, closed)
        return self.tickets / f"{ticket_id}.md"

    def close(self, ticket_id, when):
        file = self.tickets / f"{ticket_id}.md"
        file.write_text(file.read_text().replace("status: open", "status: closed"))
        os.utime(file, (at(when).timestamp(),) * 2)

    def texts(self):
        return {file.stem: file.read_text() for file in self.tickets.iterdir()}
