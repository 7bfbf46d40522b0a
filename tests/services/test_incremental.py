"""Capturing a session while it goes on."""

import pytest

from learnings_assets.demo.script import marked_summary
from learnings_assets.services.catch_up import QueuedSession, capture_handed
from tests.model import item, summary

TASKS = ["Migrate the billing table to the new schema", "Backfill the invoices of the last year"]


def handed(world, script, has_ended=False):
    capture_handed(home := world.home(), [QueuedSession(script.session_id, script.save(), has_ended)])
    assert not home.report.failures


def test_knowledge_comes_at_once_and_loose_ends_only_at_the_end(world):
    script = world.script("s1", "03-10 08:00").prompt("Migrate").todos(dict.fromkeys(TASKS, "pending"))
    handed(world, script.ask("Which database should billing use?", ["Postgres", "MySQL"], "Postgres"))
    assert world.rows("select kind, is_ongoing from items, sessions") == [("decision", True)]
    handed(world, script.prompt("Go on").todos({TASKS[0]: "completed", TASKS[1]: "pending"}).reply("Half."))
    handed(world, script, has_ended=True)
    assert world.rows("select text, is_ongoing from items, sessions where is_open") == [(TASKS[1], False)]
    assert world.night().summarized == set()


@pytest.mark.second_tier
def test_claude_sees_each_turn_once_and_the_experience_comes_at_the_end(world, model):
    def answer(asked):
        number = len(model.asked)
        arc = {"goal": f"Goal {number}", "strategy": "", "steps": [], "outcome": "partial"}
        found = item("discovery", f"Fact {number}", asked.cite(f"Answer {min(number, 4)}"))
        return summary(found, experience=arc)

    model.answers["summarize"] = answer
    script = world.script("s1", "03-10 08:00")
    for number in range(1, 5):
        handed(world, script.prompt(f"Question {number}").reply(f"Answer {number}"))
        assert world.rows("select goal, (select count(*) from items) from sessions") == [(None, number)]
        assert "[3]" not in model.asked[-1].prompt and "the session goes on" in model.asked[-1].prompt
    handed(world, script, has_ended=True)
    closing = model.asked[-1].prompt
    assert "Goal so far: Goal 4" in closing and "goes on" not in closing and "Question 1" not in closing
    assert world.rows("select goal, (select count(*) from items) from sessions") == [("Goal 5", 4)]
    world.night()
    assert len(model.of("summarize")) == 5


def test_a_session_that_never_ended_holds_its_day_open_until_the_nightly_settles_it(world):
    handed(world, world.script("s1", "03-09").prompt("Migrate").todos({TASKS[0]: "pending"}))
    assert "03-08" in world.files("machines/*").popitem()[1].decode()
    world.night()
    assert world.column("select text from items") == TASKS[:1]
    assert world.column("select sealed_at is not null from rollups where level = 'daily'") == [True]


def test_what_a_compaction_left_to_do_is_not_filed_once_work_has_gone_on(world):
    script = world.script("s1", "03-10 08:00").prompt("Migrate").reply("Looking.")
    left = {"problems": ["Uploads stall (unresolved)", "Login loops (unresolved)"], "incomplete": TASKS[:1]}
    handed(world, script.compact(marked_summary("Began.", **left)))
    handed(world, script.compact(marked_summary("Went on.", [], left["problems"][:1], [], TASKS[1:])))
    handed(world, script.prompt("Go on").edit("invoices.py").reply("There."), has_ended=True)
    world.night()
    assert world.column("select title from tickets where state = 'filed'") == ["Uploads stall"]
    assert world.column("select count(*) from tickets where state = 'review'") == [3]


def test_reading_our_own_files_gives_no_evidence(world, model):
    script = world.script("s1", "03-09").prompt("Recall")
    script.record(
        "attachment", attachment={"type": "hook_additional_context", "content": ["Remembered: one"]}
    )
    script.shell(f"python -m show {world.home_folder}/memory/app/topics/ci.md", "Remembered: two")
    script.shell("learnings search proxy", "Error: Remembered: three", 1)
    script.tool("Read", {"file_path": f"{world.home_folder}/memory/app/a.md"}, "Remembered: four")
    script.shell("make", "built").reply("Done.").save()
    world.night()
    (asked,) = model.of("summarize")
    assert "Remembered" not in asked.prompt and "built" in asked.prompt
