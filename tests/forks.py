"""Runs real commands, each in a fork of one process that has imported everything, and under faults.

A fault strikes at a count of points (writes, renames, commits, subprocesses), so it can be repeated.
"""

import ctypes
import gc
import importlib
import json
import os
import re
import resource
import signal
import sqlite3
import subprocess
import sys
import threading
import traceback
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

_WRITES = os.O_WRONLY | os.O_RDWR
_IMPORTED = (
    "anthropic time_machine tomlkit learnings_assets.cli.main learnings_assets.cli.running "
    "learnings_assets.defs.start "
    "learnings_assets.services.dry_run learnings_assets.services.report"
).split()
_TARGET = {"open": 0, "os.rename": 1, "os.remove": 0, "os.utime": 0}  # by audit event, the path's place


class _Forks:
    """The server has no user's environment. Each command brings its test's."""

    def __init__(self):
        self._server, self._turn = None, threading.Lock()

    def close(self):
        if self._server:
            self._server.communicate()
        self._server = None

    def command(self, command, environment, fault=None):
        """As `subprocess.run`, with the output captured."""
        order = {"command": command, "environment": environment, "folder": str(Path.cwd()), "fault": fault}
        with self._turn:
            self._server = self._server or subprocess.Popen(
                [sys.executable, "-m", "tests.forks"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
                env={"HOME": os.devnull, "TZ": "UTC"},
                cwd=Path(__file__).parent.parent,
            )
            print(json.dumps(order), file=self._server.stdin, flush=True)
            return subprocess.CompletedProcess(command, *json.loads(self._server.stdout.readline()))

    def run(self, world, *arguments, **fault):
        """See `_Points` for the faults. Returns the status, the lines of stderr and the points passed."""
        own = {"LEARNINGS_HOME": str(world.home_folder), "TEST_NOW": str(world.now.timestamp())}
        done = self.command(["learnings", *arguments], os.environ | own, fault)
        assert "Traceback" not in done.stderr, done.stderr
        lines = done.stderr.splitlines()
        return SimpleNamespace(
            status=done.returncode,
            points=[line[1:] for line in lines if line.startswith("\0")],
            said=[line for line in lines if not re.match(r"\0|.* done so far\)$", line)],
        )


FORKS = _Forks()


class _Points:
    """The process dies at the `kill_at`th point that is not among those `passed` by earlier runs.

    From the first point that matches `full_from`, no file can grow past `room` bytes.
    """

    def __init__(self, report, passed=(), kill_at=0, full_from=None, room=0, obeys_permissions=False):
        self.report, self.passed, self.left = report, set(passed), kill_at
        self.full_from, self.room, self.counts = full_from, room, Counter()
        self.home = os.environ["LEARNINGS_HOME"]
        if obeys_permissions and os.geteuid() == 0:
            _give_up_overriding_permissions()

    def reach(self, what, is_counted=True):
        """A point is named by the pipeline's module, what is done and how often it has been done there."""
        frame, step = sys._getframe(), "outside"
        while frame and step == "outside":
            package, _, module = frame.f_globals.get("__name__", "").rpartition(".")
            if package.startswith(("learnings_assets.pipeline", "learnings_assets.services")):
                step = module
            frame = frame.f_back
        name = f"{step}: {what}"
        self.counts[name] += is_counted
        if (point := f"{name} #{self.counts[name]}") in self.passed:
            return
        self.passed.add(point)
        os.write(self.report, f"\0{point}\n".encode())
        if self.full_from and re.search(self.full_from, point):
            resource.setrlimit(resource.RLIMIT_FSIZE, (self.room, self.room))
        self.left -= 1
        if not self.left:
            os.kill(os.getpid(), signal.SIGKILL)

    def audit(self, event, arguments):
        if event in _TARGET and (event != "open" or arguments[2] & _WRITES):
            path = str(arguments[_TARGET[event]])
            is_ours = "/.tickets/" in path or path.startswith(self.home)
            is_idle = path.endswith(".partial") or (event == "os.remove" and not Path(path).exists())
            if is_ours and not is_idle:
                self.reach(f"{event} {path.removeprefix(self.home)}", "/archive/" in path)

    def watch(self):
        """Audit hooks see nothing of what databases write, nor the time while a subprocess runs."""
        import duckdb

        points, connect, open_duckdb = self, sqlite3.connect, duckdb.connect
        communicate = subprocess.Popen.communicate

        def trace(statement):
            if found := re.match(r"\s*(CREATE TABLE (?!IF)\w+|(INSERT|REPLACE) INTO \w+)", statement):
                self.reach(found[1], False)

        def traced(*arguments, **options):
            connection = connect(*arguments, **options)
            connection.set_trace_callback(trace)
            return connection

        class Watched:
            def __init__(self, *arguments, **options):
                self.connection = open_duckdb(*arguments, **options)

            def __getattr__(self, name):
                if name in ("commit", "close"):
                    points.reach(f"DuckDB {name}", False)
                return getattr(self.connection, name)

        def awaited(child, *arguments, **options):
            for verb in {"init", "add", "commit", "fetch", "push"} & set(map(os.fsdecode, child.args)):
                self.reach(f"git {verb}")
            return communicate(child, *arguments, **options)

        sqlite3.connect = sqlite3.dbapi2.connect = traced
        duckdb.connect, subprocess.Popen.communicate = Watched, awaited
        sys.addaudithook(self.audit)


def _give_up_overriding_permissions():
    """So that root is held to a file's mode like its owner, and so are the programs that it starts."""
    libc, drop_from_bounding_set, dac_override, version = ctypes.CDLL(None), 24, 1, 0x20080522
    libc.prctl(drop_from_bounding_set, dac_override, 0, 0, 0)
    assert libc.capset((ctypes.c_uint32 * 2)(version, 0), (ctypes.c_uint32 * 6)()) == 0


def _command(order, output, errors):
    import time_machine

    from learnings_assets.cli.entry import main

    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(output, 1)
    os.dup2(errors, 2)
    # The old ones may take themselves for files, and seek.
    sys.stdout, sys.stderr = (os.fdopen(stream, "w", encoding="utf-8") for stream in (1, 2))
    os.environ.clear()
    os.environ.update(order["environment"])
    os.chdir(order["folder"])
    sys.argv, sys.modules["__main__"].__package__ = order["command"], None  # as a script, for its name
    if now := os.environ["TEST_NOW"]:  # under faults it stands still, so that results can be compared
        time_machine.travel(float(now), tick=order["fault"] is None).start()
    if order["fault"] is not None:
        sys.modules["onnxruntime"] = None  # as without the optional embeddings
        _Points(errors, **order["fault"]).watch()
    main()


def _serve():
    for name in _IMPORTED:
        importlib.import_module(name)
    from learnings_assets.defs.lineage import table_metadata

    table_metadata("sessions")
    gc.freeze()
    for line in sys.stdin:
        pipes = [os.pipe(), os.pipe()]  # and not files, which a full disk would limit
        if not (child := os.fork()):
            status = 0
            try:
                _command(json.loads(line), *(writing for _, writing in pipes))
            except SystemExit as end:
                status = end.code or 0
            except BaseException:
                traceback.print_exc()
                status = 99
            sys.stdout.flush()
            sys.stderr.flush()
            os._exit(status)
        with ThreadPoolExecutor(2) as readers:
            printed = list(readers.map(_read, pipes))
        print(json.dumps([os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), *printed]), flush=True)


def _read(pipe):
    os.close(pipe[1])
    with os.fdopen(pipe[0], encoding="utf-8") as stream:
        return stream.read()


if __name__ == "__main__":
    _serve()
