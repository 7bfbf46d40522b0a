"""Prints for commands: plain lines, JSON, tables and progress. Users' text is never read as markup."""

import io
import json
import math
import os
import re
import shutil
import signal
import socket
import sqlite3
import sys
import textwrap
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import date
from decimal import Decimal
from typing import Annotated, Any

import typer

from learnings_assets.domain.errors import LearningsError, UsageError
from learnings_assets.domain.text.strings import one_line, printable
from learnings_assets.home.run_report import RunReport, describe, notices, stop_for

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
_QUIET_SECONDS = 10


def say(line: str = "") -> None:
    print(printable(line))


def say_wrapped(*texts: str) -> None:
    """Print prose, wrapped at a terminal. A command in backticks is not broken if it fits on a line."""
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else 0
    wrapper = textwrap.TextWrapper(width, break_long_words=False, break_on_hyphens=False)

    def unbreakable(code: re.Match[str]) -> str:
        return code[0].replace(" ", "\0") if len(code[0]) < width - 10 else code[0]

    for line in printable("\n".join(texts)).split("\n"):
        if 40 <= width < len(line):
            wrapper.subsequent_indent = " " * (len(line) - len(line.lstrip()) + 2)
            line = wrapper.fill(re.sub("`[^`]*`", unbreakable, line)).replace("\0", " ")
        print(line)


def warn(line: str) -> None:
    print(printable(line), file=sys.stderr)


def guarded(command: Callable[[], object]) -> None:
    """Run a command, and turn an expected error into one line and an exit status, never a traceback."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # An ASCII locale is nearly always an unset one, as under cron.
            encoding = "utf-8" if stream.encoding.lower() in ("ascii", "ansi_x3.4-1968") else None
            stream.reconfigure(encoding=encoding, errors="backslashreplace", line_buffering=True)
    try:
        command()
    except typer.Exit as end:
        sys.exit(end.exit_code)
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except Exception as error:
        stop = stop_for(error)
        if not stop and not isinstance(error, LearningsError | OSError | sqlite3.OperationalError):
            raise
        warn(f"Error: {describe(stop or error)}")
        sys.exit(2 if isinstance(error, UsageError) else 1)


def say_json(value: Any) -> None:
    def encode(other: object) -> object:
        if isinstance(other, Decimal):
            return float(other)
        return other.isoformat() if isinstance(other, date) else str(other)

    def valid(part: Any) -> Any:
        if isinstance(part, dict):
            return {k if isinstance(k, str | int | None) else str(k): valid(v) for k, v in part.items()}
        if isinstance(part, list | tuple):
            return list(map(valid, part))
        return None if isinstance(part, float) and not math.isfinite(part) else part

    is_utf8 = (sys.stdout.encoding or "").lower() == "utf-8"
    print(json.dumps(valid(value), indent=2, default=encode, ensure_ascii=not is_utf8))


def say_table(rows: Sequence[dict[str, Any]]) -> None:
    """Print rows as a table that fits the terminal. In a pipe, print one tab-separated line a row."""

    def cell(value: object) -> str:
        text = ", ".join(map(str, value)) if isinstance(value, list) else "" if value is None else str(value)
        return one_line(printable(text))

    def without_formula(value: object) -> str:
        """Return a cell that a spreadsheet takes for text or a number."""
        text = cell(value)
        return (
            f"'{text}"
            if re.match(r'"?[=+@-]', text) and not isinstance(value, int | float | Decimal)
            else text
        )

    if not rows:
        warn("No rows.")
    elif not sys.stdout.isatty():
        for values in [list(rows[0]), *(row.values() for row in rows)]:
            say("\t".join(map(without_formula, values)))
    else:
        from rich import box
        from rich.console import Console
        from rich.table import Column, Table

        console = Console(markup=False, highlight=False, emoji=False)
        if len(rows[0]) * 12 > console.width:  # too many columns to read side by side
            for row in rows:
                width = max(map(len, row))
                say("\n".join(f"{name:>{width}}  {cell(value)}" for name, value in row.items()) + "\n")
            return
        table = Table(
            *(Column(name, overflow="fold") for name in rows[0]), box=box.SIMPLE_HEAD, show_edge=False
        )
        for row in rows:
            table.add_row(*map(cell, row.values()))
        console.print(table)


@contextmanager
def _noting_interrupts(report: RunReport) -> Iterator[None]:
    """Let the report see a Ctrl-C whose exception was lost, as it can be in DuckDB or in a finalizer."""
    reader, writer = socket.socketpair()
    writer.setblocking(False)

    def is_interrupted() -> bool:
        with suppress(OSError):
            return signal.SIGINT in reader.recv(256, socket.MSG_PEEK | socket.MSG_DONTWAIT)
        return False

    report.is_interrupted, earlier = is_interrupted, signal.set_wakeup_fd(writer.fileno())
    with reader, writer:
        try:
            yield
        finally:
            signal.set_wakeup_fd(earlier)


@contextmanager
def progress(report: RunReport) -> Iterator[None]:
    """Show a run's progress during the block, and stop it at a Ctrl-C."""
    with _noting_interrupts(report), _showing_progress(report):
        yield


@contextmanager
def _showing_progress(report: RunReport) -> Iterator[None]:
    """A terminal gets bars. A log gets a line now and then, so that a short run leaves none."""
    if not sys.stderr.isatty():
        last = time.monotonic()

        def log(task: str, done: int, total: int) -> None:
            nonlocal last
            if not total or (done and time.monotonic() - last > _QUIET_SECONDS):
                last = time.monotonic()
                warn(f"{task} ({done:,} of {total:,} done so far)" if total else task)

        report.on_progress = log
        yield
        return

    from rich.console import Console
    from rich.progress import BarColumn, Progress, SpinnerColumn, TaskID, TextColumn

    columns = (
        SpinnerColumn(),
        TextColumn("{task.description}"),
        BarColumn(),
        TextColumn("{task.fields[count]}"),
    )
    with Progress(*columns, console=Console(stderr=True), transient=True) as bars:
        shown: dict[str, TaskID] = {"": bars.add_task("Working", total=None, count="")}

        def show(task: str, done: int, total: int) -> None:
            name = task if total else ""  # what has no total takes the first line, until something has one
            if name not in shown:
                shown[name] = bars.add_task(task, count="")
            bars.update(shown[""], description="Working")
            bars.update(shown[name], description=task, total=total or None, completed=done)
            bars.update(shown[name], count=f"{done:,} of {total:,}" if total else "")
            if total and done == total:
                bars.remove_task(shown.pop(name))

        report.on_progress = show
        yield


def finish(report: RunReport, faults: Collection[Mapping[str, object]] = ()) -> None:
    """Print warnings and failures. Input that was passed over is a warning; work left undone is status 1."""
    warn_and_exit(notices(report, faults), report.failures)


def warn_and_exit(lines: list[str], failures: list[str]) -> None:
    for line in lines:
        warn(line)
    if failures:
        raise typer.Exit(1)
