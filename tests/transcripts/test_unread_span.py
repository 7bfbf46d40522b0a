"""When a transcript's unread records may lie, which is told without reading them all."""

import os
from datetime import timedelta

import pytest

from learnings_assets.transcripts.digests.store import Digests
from learnings_assets.transcripts.discovery import find_transcripts
from tests.transcripts.support import AT, Machine, lines_of

DAY = timedelta(days=1)
MODIFIED = 30  # days after AT


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


def span_in_days(machine):
    (path,) = machine.agents.rglob("*.jsonl")
    os.utime(path, ((AT + MODIFIED * DAY).timestamp(),) * 2)
    (transcript,) = find_transcripts([machine.agents], pytest.fail)
    with Digests(machine.digests) as digests:
        return tuple((at - AT.timestamp()) // DAY.total_seconds() for at in digests.unread_span(transcript))


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_it_runs_from_the_beginning_or_the_last_record_read_to_the_last_record(machine, agent):
    script = getattr(machine, agent)().prompt("A").jump(AT + 2 * DAY).reply("B")
    script.save()
    assert span_in_days(machine) == (0, 2)
    machine.scan()
    script.jump(AT + 4 * DAY).prompt("long " * 30_000).jump(AT + 5 * DAY).reply("C").save()
    assert span_in_days(machine) == (2, 5)


def test_a_rewritten_transcript_counts_from_its_beginning(machine):
    a, b, c = lines_of(machine.claude().prompt("A").jump(AT + DAY).prompt("B").jump(AT + 3 * DAY).prompt("C"))
    machine.write(a + b)
    machine.scan()
    machine.write(a + c)
    assert span_in_days(machine) == (0, 3)


def test_a_long_first_record_and_a_last_one_without_a_time_do_not_hide_the_times(machine):
    first = b'{"type":"user","message":"%s","timestamp":"2026-03-02T09:00:00Z"}\n' % (b"x" * 99_000)
    (second,) = lines_of(machine.claude(at=AT + DAY).prompt("B"))
    machine.write(first + second + b'{"type":"last-prompt"}\n')
    assert span_in_days(machine) == (0, 1)


@pytest.mark.parametrize(
    "last",
    [b'{"type":"us', b'{"type":"user","message":"%s"}\n' % (b"x" * 99_000)],
    ids=["half-written", "long"],
)
def test_it_ends_at_the_modification_time_if_the_last_record_does_not_tell(machine, last):
    machine.write(lines_of(machine.claude().prompt("A"))[0] + last)
    assert span_in_days(machine) == (0, MODIFIED)
