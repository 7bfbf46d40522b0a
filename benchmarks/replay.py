"""Replays a real history night by night, and writes out what its user would have seen.

OUT gets the home, the checkout, and `nights/<date>.json`: what the run printed, the tickets, the inbox, the
open items, the rollups that were written, the memory, and what the sessions of the day before would have been
told.
"""

import argparse
import json
import os
import shutil
from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta
from pathlib import Path
from typing import Any

import time_machine
from answers import serve
from past import PastCheckout, PastTranscripts

from learnings_assets.domain.sessions.events import Event
from learnings_assets.home.home import Home, open_home
from learnings_assets.hooks.context import Context
from learnings_assets.pipeline.night import run_night
from learnings_assets.pipeline.transcripts import read_transcripts
from learnings_assets.recall import log
from learnings_assets.services.catch_up import catch_up
from learnings_assets.services.curate import remembered
from learnings_assets.services.outcome import outcome_of
from learnings_assets.services.review import filed_tickets, inbox
from learnings_assets.transcripts.digests.store import read_windows

NIGHTLY_AT, DAY = time(3, tzinfo=UTC), timedelta(days=1)


def nights(moments: set[float], until: date | None) -> list[datetime]:
    """Return the night after each active day, and the Monday and the first of the month that follow."""
    days = {(datetime.fromtimestamp(at, UTC) - timedelta(hours=NIGHTLY_AT.hour)).date() for at in moments}
    due = {day + DAY * n for day in days for n in (1, 7 - day.weekday())}
    due |= {(day.replace(day=28) + DAY * 4).replace(day=1) for day in days}
    return [datetime.combine(day, NIGHTLY_AT) for day in sorted(due) if not until or day <= until]


def hook_payloads(events: list[Event], is_new: bool) -> Iterator[dict[str, Any]]:
    if is_new:
        yield {"hook_event_name": "SessionStart", "source": "startup"}
    for event in (event for event in events if not event.subagent):
        if event.kind == "prompt":
            yield {"hook_event_name": "UserPromptSubmit", "prompt": event.text}
        elif event.kind == "call" and event.action == "edit":
            edit = {"hook_event_name": "PreToolUse", "tool_name": "Edit"}
            yield from (edit | {"tool_input": {"file_path": path}} for path in event.text.splitlines())
        elif event.is_error:
            yield {"hook_event_name": "PostToolUseFailure", "error": event.text}


def injections(home: Home, checkout: PastCheckout, seen: dict[str, int]) -> Iterator[dict[str, Any]]:
    """Yield what the new turns would have been told, from the memory of the last capture.

    `seen` counts each session's events so far.
    """
    with home.writing():
        grown = read_transcripts(home)
    for digest in (digest for digest in grown if digest.place):
        name, place, before = digest.session_id, digest.place, seen.get(digest.session_id, 0)
        events = [event for window in read_windows(home.paths.digests, digest) for event in window]
        seen[name] = len(events)
        with checkout.on_branch(place.branch):
            for payload in hook_payloads(events[before:], not before):
                event = {"session_id": name, "cwd": place.folder, **payload}
                if told := Context(str(home.paths.folder), event).answer():
                    yield event | {"branch": place.branch, "told": told}
    shutil.rmtree(home.paths.folder / log.FOLDER, ignore_errors=True)  # the real sessions were told nothing


def one_night(rollups: dict[str, str]) -> dict[str, Any]:
    """Run a night, and return what there is to see after it. `rollups` are the texts so far, by path."""
    run_night(home := open_home())
    with home.writing(), home.database.tables() as tables:
        outcome, open_items = outcome_of(home, tables), tables.ask("FROM items WHERE is_open")
        patterns = tables.ask("FROM patterns WHERE status != 'observation'")
    files = {file.name: file.read_text("utf-8") for file in home.paths.archive.glob("rollups/*/*.md")}
    written = dict(sorted(files.items() - rollups.items()))
    rollups |= written
    return {
        "printed": outcome.lines + outcome.notices,
        "tickets": filed_tickets(home),
        "inbox": inbox(home),
        "open_items": open_items,
        "patterns": patterns,
        "rollups": written,
        "memory": [row["line"] for row in remembered(home, None) if not row["retired"]],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("transcripts", type=Path, help="a folder of the project's transcripts")
    parser.add_argument("repository", type=Path, help="its git repository, which is only read")
    parser.add_argument("out", type=Path, help="a new folder")
    parser.add_argument("--name", default="project", help="the checkout's name")
    parser.add_argument("--branch", default="main", help="the default branch")
    parser.add_argument("--since", type=date.fromisoformat, help="leave out the sessions that began earlier")
    parser.add_argument("--start", type=date.fromisoformat, default=date.min, help="the first night")
    parser.add_argument("--until", type=date.fromisoformat, help="the last night")
    parser.add_argument("--answers", type=Path, help="use Claude, with the answers in this folder")
    parser.add_argument("--live", action="store_true", help="also capture before each session, as hooks do")
    given = parser.parse_args()
    out = given.out.absolute()
    (out / "nights").mkdir(parents=True)
    path = os.environ["PATH"]
    os.environ.clear()
    os.environ.update(
        PATH=path,
        HOME=str(out),
        HF_HUB_OFFLINE="1",
        LEARNINGS_HOME=str(out / "home"),
        LEARNINGS_MACHINE="replay",
        LEARNINGS_TIMEZONE="UTC",
        LEARNINGS_TRANSCRIPT_FOLDERS=str(out / "transcripts"),
        **(serve(given.answers) if given.answers else {}),
    )
    since = given.since and datetime.combine(given.since, time(tzinfo=UTC))
    transcripts = PastTranscripts(given.transcripts, out / "transcripts", out / given.name, since)
    checkout = PastCheckout(given.repository, out / given.name, transcripts.remote, given.branch)
    seen: dict[str, int] = {}
    rollups: dict[str, str] = {}
    told: list[dict[str, Any]] = []
    due = [night for night in nights(transcripts.moments, given.until) if night.date() >= given.start]
    starts = [datetime.fromtimestamp(at - 1, UTC) for at in transcripts.starts if given.live]
    for now in sorted({*due, *(start for start in starts if due[0] < start < due[-1])}):
        transcripts.advance(now)
        checkout.advance(now)
        with time_machine.travel(now):
            told += injections(open_home(), checkout, seen)
            if now not in due:
                catch_up(open_home())
                continue
            night, told = one_night(rollups) | {"injections": told}, []
        text = json.dumps(night, indent=1, default=str, ensure_ascii=False)
        (out / "nights" / f"{now.date()}.json").write_text(text, "utf-8")
        print(
            now.date(),
            *night["printed"][:1],
            *(s for s in night["printed"] if s.startswith("Error")),
            flush=True,
        )


if __name__ == "__main__":
    main()
