"""What the tests of the transcript layer share."""

import json
from datetime import UTC, datetime

import pytest

from learnings_assets.demo.script import ClaudeScript, CodexScript
from learnings_assets.domain.sessions.session import Session, Summary
from learnings_assets.domain.sessions.turns import counted, in_order, uncovered_days
from learnings_assets.transcripts.digests.store import Digests, read_windows
from learnings_assets.transcripts.discovery import find_transcripts

AT = datetime(2026, 3, 2, 9, tzinfo=UTC)


class Machine:
    """The agents' folders, and the digests made from them."""

    def __init__(self, folder, *sources):
        self.agents = folder / "agents"
        self.digests = folder / "digests"
        self.sources = sources or [self.agents]
        self.agents.mkdir(parents=True)

    def claude(self, session_id="s1", at=AT, cwd="/code/app"):
        return ClaudeScript(self.agents, session_id, cwd, at)

    def codex(self, session_id="t1", at=AT, remote=""):
        return CodexScript(self.agents, session_id, "/code/app", at, remote)

    def write(self, content, name="s1.jsonl"):
        path = self.agents / name
        path.write_bytes(content)
        return path

    def scan(self, *scripts):
        """Saves the scripts and reads what is new. Returns all events so far, by session."""
        for script in scripts:
            script.save()
        with Digests(self.digests) as digests:
            found = find_transcripts(self.sources, lambda error: pytest.fail(str(error)))
            for transcript in digests.unread(list(found)):
                digests.read(transcript)
            return {
                digest.session_id: [
                    event for window in read_windows(digests.folder, digest) for event in window
                ]
                for digest in digests.all()
            }

    def faults(self):
        with Digests(self.digests) as digests:
            return [
                (faults.damaged_count, faults.first_damaged_line, faults.unknown_types)
                for faults in digests.faults().values()
            ]


def lines_of(script):
    return [json.dumps(record, ensure_ascii=False).encode() + b"\n" for record in script.records]


def texts(events, *kinds):
    return [event.text for event in events if event.kind in kinds]


def tokens(events):
    return sum(event.count for event in events if event.kind == "usage")


def sessions_of(events, zone=UTC):
    """One for each day, with its counts."""
    days = uncovered_days(in_order(events), {}, zone)
    return [counted(Session("app", "s1", day, Summary()), new) for day, new in days.items()]


def digest_bytes(folder):
    return {path.name: path.read_bytes() for path in folder.glob("*.jsonl")}
