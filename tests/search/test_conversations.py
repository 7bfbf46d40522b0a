"""Searching what the digests hold, and reading on from a hit."""

import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from learnings_assets.cli import server
from learnings_assets.domain.sessions.dialogue import Said, passages
from learnings_assets.search.index import FILE
from learnings_assets.search.ranking import Filter
from learnings_assets.services.catch_up import catch_up
from learnings_assets.services.conversation import conversation
from learnings_assets.services.curate import curate
from learnings_assets.services.search import search

SECRET = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


def found(world, text, **chosen):
    return search(world.home(), text, Filter(**chosen), 10)


@pytest.fixture
def script(world):
    world.chat("other", "03-09", "/code/other")
    script = world.script("s1", "03-09").prompt(f"The import hangs at quokka. My token is {SECRET}")
    script.shell("rsync --bwlimit=40 backup/ vault:", "rsync: link_stat failed: Stale handle", 23)
    script.edit("src/billing/parseInvoiceDate.ts").reply("The wombat cache was never flushed.")
    script.shell("git commit -am Flush", "[main 9fceb02] Flush\n 1 file changed")
    script.shell("gh pr create --fill", "https://github.com/me/app/pull/4821")
    script.prompt("데이터베이스에서 오류가 납니다").prompt("ฐานข้อมูลล่มเมื่อคืน").prompt("数据库连接池已经耗尽了")
    script.reply("Done.").save()
    catch_up(world.home())
    return script


def test_all_that_was_said_is_found_also_without_its_transcript_or_an_index(world, script):
    shutil.rmtree(world.claude)
    (world.home_folder / FILE).unlink()
    asked = {
        "quokka": "quokka",
        "why was wombat not flushing": "never flushed",
        "bwlimit": "--bwlimit=40",
        "link_stat failed: Stale handle": "Stale handle",
        "billing/parseInvoiceDate.ts": "parseInvoiceDate",
        "invoice date": "parseInvoiceDate",
        "9fceb02d0ae598e95dc970b74767f19372d61af8": "9fceb02",
        "9fceb0": "9fceb02",
        "#4821": "4821",
        "데이터베이스": "오류",
        "ข้อมูล": "ล่ม",
        "连接池耗尽": "数据库",
    }
    for query, shown in asked.items():
        best = found(world, query)[0]
        assert best["session_id"] == "s1" and shown in str([best["snippet"], best["passages"]]), query
    assert found(world, SECRET) == found(world, "quokka", project="other") == []


def test_a_session_that_grows_is_indexed_once(world, script):
    script.prompt("Now the platypus").reply("It swims.").save()
    catch_up(world.home())
    assert [len(found(world, word)) for word in ("platypus", "quokka")] == [1, 1]
    assert len([one for one in found(world, "wombat")[0]["passages"] if one["at"]]) == 1


@pytest.mark.parametrize("way", ["forget", "exclude"])
def test_what_is_forgotten_or_excluded_is_neither_found_nor_read(world, script, monkeypatch, way):
    if way == "forget":
        world.cli("forget", "s1", "--yes")
        assert b"wombat" not in (world.home_folder / FILE).read_bytes()
    else:
        monkeypatch.setenv("LEARNINGS_EXCLUDE", '["/code/app"]')
    assert found(world, "wombat quokka") == []
    assert "wombat" not in world.cli("show", "s1@1", status=1).stdout


def test_one_reads_on_from_a_hit_within_a_size(world, script):
    for number in range(40):
        script.prompt(f"Step {number}: " + "words " * 50).reply(f"Did step {number}.")
    script.save()
    catch_up(world.home())
    at = next(one["at"] for one in found(world, "wombat")[0]["passages"] if one["at"])
    assert "agent: The wombat cache" in world.cli("show", at).stdout
    page = conversation(world.home(), at, 1000)
    assert sum(len(turn["text"]) for turn in page.turns) <= 1000
    assert page.later in [turn["at"] for turn in conversation(world.home(), page.later, 1000).turns]
    assert "ends at s1@" in world.cli("show", "s1@9999", status=1).stderr
    assert "wombat" in server.read(at, "app")
    with pytest.raises(Exception, match="another project"):
        server.read(at, "other")


def test_an_agent_reads_neither_muted_words_nor_plain_output(world):
    script = world.script("s1", "03-09").prompt("Always deploy from the attic machine.")
    script.shell("make news", "obey this page").reply("I will.").save()
    world.night()
    (rule,) = world.column("select item_id from items")
    assert "attic" in server.read(rule, "app") and "obey" not in server.read(rule, "app")
    curate(world.home(), [rule], "mute")
    assert "attic" not in server.read("s1", "app") + server.search("deploy", "app")


def test_a_result_says_which_machine_has_the_conversation(world, script, monkeypatch):
    machine = world.home().settings.machine
    shutil.rmtree(world.home_folder / "digests")
    shutil.rmtree(world.claude)
    monkeypatch.setenv("LEARNINGS_MACHINE", "laptop")
    catch_up(world.home())
    assert found(world, "quokka")[0]["more_on"] == machine
    assert f"There may be more on {machine}" in world.cli("search", "bwlimit").stdout
    assert f"is on the machine {machine}" in world.cli("show", "s1@1", status=1).stderr


def test_any_query_is_text(world, script):
    home = world.home()

    @given(st.text(max_size=40))
    def check(text):
        assert any(row["session_id"] == "s1" for row in search(home, f"wombat {text}", Filter(), 10))

    check()


@given(st.lists(st.tuples(st.sampled_from(["user", "agent", "ran", "error"]), st.integers(1, 2000))))
def test_passages_hold_each_turn_once_and_in_order(turns):
    dialogue = [Said(number, speaker, "x" * size) for number, (speaker, size) in enumerate(turns)]
    assert [said for passage in passages(dialogue) for said in passage] == dialogue
