"""Search, the shortlist, and the MCP server."""

import asyncio
import os
from datetime import date

import pytest

from learnings_assets.cli import server
from learnings_assets.embeddings import Embedder
from learnings_assets.pipeline.memory.refresh import refresh_memory
from learnings_assets.search.index import FILE
from learnings_assets.search.ranking import Filter
from learnings_assets.services.curate import add_note, curate
from learnings_assets.services.search import search
from learnings_assets.similarity import closest
from tests.conftest import AMBIENT
from tests.pipeline.test_memory import PROXY, told


@pytest.fixture
def history(world):
    world.stated("s1", "02-09", discoveries=[PROXY, "parseDate 无法解析日期"], decisions=["Use S3 (human)"])
    world.stated("s2", "02-10", "/code/other", discoveries=[PROXY], problems=["The proxy is slow (resolved)"])
    world.night()
    return world


def found(world, text, **chosen):
    return [(row["kind"], row["project"]) for row in search(world.home(), text, Filter(**chosen), 10)]


def test_search_ranks_and_filters_and_takes_any_text_as_text(history):
    assert found(history, "dropped connection proxy")[-1] == ("problem", "other")
    assert sorted(found(history, "proxy", project="app")) == [("discovery", "app"), ("pattern", "app, other")]
    assert found(history, "proxy", kind="item", last=date(2026, 2, 9)) == [("discovery", "app")]
    assert found(history, "worked s2", kind="session")[0] == ("session", "other")
    assert found(history, "解析") == found(history, "parse date") == [("discovery", "app")]
    assert found(history, 'NEAR "S3* OR (') == [("decision", "app")]


def test_a_projects_search_finds_what_is_pinned_everywhere(history):
    def kinds():
        rows = found(history, "proxy S3 fridays", project="other", is_for_agent=True)
        return {kind for kind, project in rows if project != "other"}

    pinned = ["ptr-001", *history.column("select item_id from items where kind = 'decision'")]
    curate(history.home(), pinned, "share")
    add_note(history.home(), "Never deploy on Fridays", "", "", "user", is_shared=True)
    assert kinds() == {"pattern", "decision", "note"}
    curate(history.home(), pinned, "pin")
    assert kinds() == {"note"}


def test_notes_and_patterns_are_found_under_their_projects_alias(history, monkeypatch):
    add_note(history.home(), "Restart the proxy first", "app", "", "user")
    monkeypatch.setenv("LEARNINGS_ALIASES", '{app = "shop"}')
    refresh_memory(history.home())
    expected = [("discovery", "shop"), ("note", "shop"), ("pattern", "other, shop")]
    assert sorted(found(history, "proxy", project="shop")) == expected


def test_the_index_follows_the_archive_and_is_rebuilt_if_damaged(history):
    (file,) = history.archive.glob("sessions/app/*")
    file.write_text(file.read_text().replace("- Use S3", "- Use tape"))
    history.night()
    assert (found(history, "S3", kind="item"), found(history, "tape")) == ([], [("decision", "app")])
    (history.home_folder / FILE).write_bytes(b"x" * 9000)
    assert found(history, "tape") == [("decision", "app")]


def test_a_missing_model_is_said_once(tmp_path):
    said = []
    assert [Embedder(tmp_path, said.append).is_ready for _ in range(2)] == [False, False]
    assert len(said) == 1


def test_an_agent_searches_traces_and_remembers_over_stdio(history):
    import mcp

    async def converse():
        server = mcp.StdioServerParameters(command="learnings", args=["mcp"], env=dict(os.environ))
        async with mcp.Client(server) as client:

            async def call(name, /, **arguments):
                return (await client.call_tool(name, arguments)).content[0].text

            assert [tool.name for tool in (await client.list_tools()).tools] == [
                "search",
                "topic",
                "trace",
                "why",
                "remember",
                "read",
            ]
            assert "Name the project" in await call("search", query="proxy")
            hits = await call("search", query="proxy", project="app")
            assert PROXY in hits and "slow" not in hits
            assert f"> {PROXY}" in await call("trace", id="ptr-001")
            assert "Kept as mem-" in await call(
                "remember", text="Seed before testing", topic="DB", project="app"
            )
            assert "Seed before testing" in await call("topic", name="db", project="app")

    asyncio.run(converse())
    assert "Seed before testing" in told(history) and "Seed" not in told(history, cwd="/code/other")


def test_an_agent_neither_finds_nor_spreads_what_no_person_has_approved(history, monkeypatch):
    monkeypatch.setenv("LEARNINGS_REVIEW_EVERYTHING", "true")
    (here := history.folder / "app").mkdir()
    history.stated("here", "03-10 08:00", here, discoveries=["The cache is cold at night"])
    history.night()
    monkeypatch.chdir(here)
    with pytest.raises(Exception, match="Only the user"):
        server.remember("Seed before testing", project="other")
    server.remember("Seed before testing")
    assert "Seed" not in server.search("seed") and "ptr-" not in server.search("proxy", "app")
    (note,) = (row for row in history.json("memory", "--all") if row["kind"] == "note")
    assert "--everywhere" in history.cli("memory", "pin", note["id"], "ptr-001").stdout
    assert "Seed" in server.search("seed")


@pytest.mark.second_tier
def test_embeddings_find_what_shares_no_word(history, monkeypatch):
    monkeypatch.setenv("HF_HOME", AMBIENT.get("HF_HOME", f"{AMBIENT['HOME']}/.cache/huggingface"))
    rows = history.cli("search", "gateway closes inactive sockets", "--project", "app", HF_HUB_OFFLINE="0")
    if "could not be downloaded" in rows.stderr:
        pytest.skip("the model cannot be downloaded")
    assert PROXY in rows.stdout.splitlines()[1]


def test_the_shortlist_has_each_texts_best_candidate():
    known = [f"Fact {number} holds" for number in range(50)] + ["Sockets are dropped", "Cookies expire"]
    assert closest(["a dropping socket", "expired cookie fact"], known, str, 2, None) == known[-2:]


def test_hits_that_say_the_same_are_shown_once_with_their_fix(world):
    for name in ("s1", "s2"):
        script = world.script(name, "03-09").prompt("Test")
        script.shell("pytest", "ModuleNotFoundError: No module named 'yaml'", 1).shell("pip install pyyaml")
        script.shell("pytest", "3 passed").save()
    world.night()
    shown = world.cli("search", "yaml", "--kind", "problem").stdout
    assert shown.count("Fix: Ran `pip install pyyaml`") == 1
    assert "The same as itm-" in shown
