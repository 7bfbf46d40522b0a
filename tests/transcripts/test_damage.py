import codecs
import copy
import json
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from learnings_assets.transcripts import lines
from tests.transcripts.support import Machine, lines_of, texts
from tests.world import measured


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


NESTED = b'{"type":"user","timestamp":"2026-03-02T09:00:00Z","message":{"content":"Not the user"}}'
DEEP = b'{"type":"user","message":{"content":[{"input":' + b"[" * 200_000 + b"]" * 200_000 + b"}]}}\n"


@pytest.mark.parametrize(
    ("damage", "expected", "damaged_count"),
    [
        pytest.param(lambda b: b.replace(b"\n", b"\r\n"), "ABC", 0, id="CRLF"),
        pytest.param(lambda b: b.replace(b"\n", b"\r"), "ABC", 0, id="CR"),
        pytest.param(lambda b: codecs.BOM_UTF8 + b, "ABC", 0, id="byte order mark"),
        pytest.param(lambda b: b"\n \n" + b"\0" * 99 + b, "ABC", 0, id="blank and zeros"),
        pytest.param(lambda b: b.rstrip(), "ABC", 0, id="two on a line"),
        pytest.param(lambda b: b.replace(b'"B"', b'"B\xff"'), "AB\ufffdC", 0, id="bad UTF-8"),
        pytest.param(lambda b: b.replace(b'"B"', b'"B\\ud83d"'), "AB?C", 0, id="lone surrogate"),
        pytest.param(lambda b: b.replace(b'"B"', b'"B\x01"'), "ABC", 0, id="control character"),
        pytest.param(lambda b: b[:90] + b"\n", "AC", 1, id="cut"),
        pytest.param(lambda b: b[:90], "AC", 1, id="cut by the next"),
        pytest.param(lambda b: b.rstrip() + b" oops\n", "ABC", 1, id="trailing text"),
        pytest.param(lambda b: b"[1]\nnull\n\xfe\xff\n" + b, "ABC", 3, id="not records"),
        pytest.param(lambda b: DEEP + b, "ABC", 1, id="deep nesting"),
        pytest.param(
            lambda b: b'{"data":{"message":' + NESTED + b',"x\n' + b, "ABC", 1, id="record in a cut one"
        ),
    ],
)
def test_damage_costs_its_own_line_at_most(machine, damage, expected, damaged_count):
    a, b, c = lines_of(machine.claude().prompt("A").prompt("B").prompt("C"))
    machine.write(a + damage(b) + c)
    assert "".join(texts(machine.scan()["s1"], "prompt")) == expected
    assert machine.faults() == ([(damaged_count, 2, {})] if damaged_count else [])


def test_a_half_written_last_line_waits(machine):
    a, b = lines_of(machine.claude().prompt("A").prompt("B"))
    machine.write(a + b[:-5])
    assert texts(machine.scan()["s1"], "prompt") == ["A"]
    machine.write(a + b[:-1])
    assert texts(machine.scan()["s1"], "prompt") == ["A", "B"]
    assert machine.faults() == []


def test_a_line_over_the_limit_is_counted_once(machine, monkeypatch):
    monkeypatch.setattr(lines, "MAX_LINE_BYTES", 1000)
    a, long, c = lines_of(machine.claude().prompt("A").prompt("B" * 5000).prompt("C"))
    machine.write(a + long[:3000])
    machine.scan()
    machine.write(a + long + c)
    assert [(e.text, e.line) for e in machine.scan()["s1"] if e.kind == "prompt"] == [("A", 1), ("C", 3)]
    assert machine.faults() == [(1, 2, {})]


def places_in(value):
    """Every container and key within a record."""
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places_in(value[key])


ANY_JSON = st.recursive(
    st.sampled_from([None, True, -1, 10**30, 1e999, "", "\ud800", "{", "../x"]),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["id", "text", "type"]), inner)
    ),
    max_leaves=3,
)


@settings(max_examples=120)
@given(
    st.sampled_from(["claude", "codex"]), st.randoms(use_true_random=False), st.lists(ANY_JSON, max_size=12)
)
def test_no_value_in_any_field_stops_the_reading(tmp_path, agent, random, values):
    machine = Machine(Path(tempfile.mkdtemp(dir=tmp_path)))
    script = getattr(machine, agent)().prompt("Go").shell("make", "no", 1).todos({"a": "pending"}).reply("Hm")
    if agent == "claude":
        script.ask("Which?", ["A"], "A").plan("Plan").recap("Recap").title("Title")
    for value in values:
        holder, key = random.choice(list(places_in(random.choice(script.records))))
        holder[key] = copy.deepcopy(value)
    machine.scan(script)
    sessions = machine.scan(script.prompt("The last word"))
    assert any("The last word" in texts(events, "prompt") for events in sessions.values())


@given(st.lists(st.binary(max_size=40) | st.sampled_from([b'{"type":', b"{", b'"', b"}", b"\n", NESTED])))
def test_no_bytes_cost_the_lines_around_them(tmp_path, pieces):
    machine = Machine(Path(tempfile.mkdtemp(dir=tmp_path)))
    a, b = lines_of(machine.claude().prompt("A").prompt("B"))
    machine.write(a + b"".join(pieces) + b"\n" + b)
    prompts = texts(machine.scan()["s1"], "prompt")
    assert (prompts[0], prompts[-1]) == ("A", "B")


COUNT_CALLS = """
import sys
from pathlib import Path
from learnings_assets.transcripts.digests.store import Digests, read_windows
from learnings_assets.transcripts.discovery import find_transcripts
from learnings_assets.transcripts.read_ahead import read_ahead
from learnings_assets.parallel import ProcessPool
with Digests(Path(sys.argv[2])) as digests, ProcessPool() as pool:
    (transcript,) = find_transcripts([Path(sys.argv[1])], print)
    digests.read(transcript, next(read_ahead(pool, {transcript: None})))
    calls = sum(e.kind == "call" for d in digests.all() for w in read_windows(digests.folder, d) for e in w)
print(calls)
"""


@pytest.mark.second_tier
def test_a_huge_transcript_is_read_in_bounded_memory(machine):
    script, path, calls = machine.claude(), machine.agents / "s1.jsonl", 0
    with path.open("wb") as file:
        while file.tell() < 600 * 2**20:
            is_giant = calls in (100, 200)
            # One emoji makes Python hold a whole text at four bytes a character.
            output = "🙂" + "a line of output\n" * (1_200_000 if is_giant else 9_000)
            for record in script.tool("Bash", {"command": f"make {calls}"}, output).records:
                line = json.dumps(record, ensure_ascii=False).encode()
                file.write((line.replace(b"output", b"outpu\xff", 1) if calls == 200 else line) + b"\n")
            script.records.clear()
            calls += 1
    found, peak_megabytes = measured(sys.executable, "-c", COUNT_CALLS, machine.agents, machine.digests)
    path.unlink()
    assert int(found) == calls
    assert peak_megabytes < 350
