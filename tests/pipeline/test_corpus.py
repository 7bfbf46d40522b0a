"""The whole pipeline on real transcripts, on what the real clients wrote, and on a huge file."""

import json
import os
import shutil
from pathlib import Path

import pytest

from learnings_assets.domain.text.strings import one_line, printable
from tests.world import at, days_ago, measured

pytestmark = pytest.mark.second_tier


def strings(value):
    if isinstance(value, dict):
        value = [*value, *value.values()]
    if isinstance(value, list):
        return " ".join(map(strings, value))
    return value if isinstance(value, str) else ""


def test_real_transcripts(world, corpus, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(corpus / "real"))
    world.now = at("12-26")
    assert world.cli("run").stdout.startswith("31 sessions summarized")
    counts = "select count(distinct session_id), sum(tool_call_count), sum(output_tokens) from sessions"
    assert world.rows(f"{counts} where session_id not like '741790a4%'") == [(30, 1172, 226_798)]
    assert world.rows(f"{counts} where session_id like '741790a4%'")[0][:2] == (1, 31)
    assert world.rows("select distinct sum(tool_call_count) from rollups group by level") == [(1203,)]
    assert world.rows("from faults") == world.rows("from tickets where state = 'filed'") == []

    cited = world.rows("select transcript, first_line, quote from evidence")
    assert world.column("select count(distinct item_id) from evidence") == world.column(
        "select count(*) from items"
    )
    assert len(cited) > 30
    for transcript, line, quote in cited:
        record = json.loads(Path(transcript).read_bytes().split(b"\n")[line - 1])
        assert quote
        assert quote.removesuffix("…") in one_line(printable(strings(record))), (transcript, line)

    head, tables = world.head(), world.tables()
    assert world.cli("run").stdout.startswith("Nothing new.")
    (world.home_folder / "learnings.duckdb").unlink()
    world.cli("rebuild")
    assert (world.head(), world.tables()) == (head, tables)


def test_summaries_that_people_have(world, corpus):
    shutil.copytree(corpus / "summaries", world.archive / "sessions")
    world.night("03-11")
    harbor = "from items where project = 'harbor'"
    assert world.rows("select session_id, len(tickets), list_contains(tickets, 'p-91c2') from sessions") == [
        ("0c51e7aa-5d1f-4f0b-9a55-1f2f3c4d5e6f", 3, False),
        ("012345", 1, False),
    ]
    assert world.column(f"select author {harbor} and kind = 'decision'") == ["user", "user"]
    assert world.column(f"select is_open {harbor} and kind = 'problem'") == [False, True, True]
    assert world.rows(
        "select project, type, state, title like 'Checksums%' from tickets where state = 'filed'"
    ) == [("harbor", "bug", "filed", True)]


def test_what_the_real_clients_wrote(world, corpus, monkeypatch):
    scenarios = [str(folder) for folder in corpus.glob("client/*") if folder.name != "codex-current"]
    monkeypatch.setenv("LEARNINGS_TRANSCRIPT_FOLDERS", os.pathsep.join(scenarios))
    world.night("12-26")
    assert world.rows("select count(*), count(distinct project), sum(tool_call_count) from sessions") == [
        (15, 1, 9)
    ]
    stated = world.rows("select session_id[:8], kind, author, is_open from items order by all")
    assert stated == [
        (session, *item)
        # Not their forks, which repeat these summaries.
        for session in ("0c3f7a10", "4dbb2226", "917ca291", "b1e16898", "c3f30689")
        for item in (("decision", "user", False), ("problem", "agent", True))
    ]
    overviews = dict(world.rows("select session_id[:8], overview from sessions"))
    assert overviews["0c3f7a10"].startswith("INSIDE_TAGS") and "After compaction" in overviews["0c3f7a10"]
    assert overviews["c3f30689"] == "FROM_ASSISTANT"
    assert "Third prompt" not in str(overviews)
    assert world.rows("select type, title from tickets order by 1") == [
        ("bug", "Flaky sync"),
        ("task", "Recurring: Chose X over Y"),
    ]


@pytest.mark.parametrize("bulk", ["tool output", "dialogue"])
def test_a_600_mb_transcript_with_a_20_mb_line_runs_in_under_500_mb(world, bulk):
    script = world.script("s1", days_ago(2)).prompt("Begin").commit("Read invoices from CSV")
    script.shell("cat dump", "word " * 4_200_000)
    prose = "The importer reads each invoice in turn. " * 500
    while script.save().stat().st_size < 600 * 2**20:
        script.jump(days_ago(2))
        for _ in range(200):
            script.shell("cat log", prose * 5) if bulk == "tool output" else script.reply(prose)
        script.save()
    path = script.commit("Reject invoices without a total").save()

    _, megabytes = measured("learnings", "run")
    path.unlink()
    assert megabytes < 500
    assert world.column("select count(*) from items where text like 'Committed: %'") == [2]
