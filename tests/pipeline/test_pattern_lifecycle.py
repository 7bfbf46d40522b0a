"""From observation to resolved, and what a person writes in a pattern's file on the way."""

import os

import pytest

from learnings_assets.pipeline.patterns.files import PatternFiles
from learnings_assets.services.patterns import resolve_pattern
from tests.pipeline.test_patterns import failing
from tests.services.test_review import decide
from tests.world import at

STALL = "Uploads stall at the last part"
FACT = ["The staging proxy drops idle connections"]
STATUS = "select status, tickets from patterns"


def edit(world, when, *pairs):
    file = world.archive / "patterns/ptr-001.md"
    text = file.read_text()
    for old, new in zip(pairs[::2], pairs[1::2], strict=True):
        assert old in text
        text = text.replace(old, new)
    file.write_text(text)
    os.utime(file, (at(when).timestamp(),) * 2)
    return file


def test_a_pattern_across_projects_is_actioned_in_the_archive(world, checkout):
    world.stated("s1", "03-08", checkout.root, discoveries=FACT)
    world.stated("s2", "03-09", "/code/b", discoveries=FACT)
    world.night()
    ((ticket, text),) = world.files("tickets/*/*").items()
    name = ticket.removeprefix("tickets/cross-project/").removesuffix(".md")
    assert (world.rows(STATUS), checkout.texts()) == ([("actioned", [name])], {})
    assert b"**Seen in:** 2 sessions in app, b" in text and b"**To do:** Add this" in text
    assert world.rows(
        f"select pattern_id, session_id from lineage where ticket_id = '{name}' order by 2"
    ) == [
        ("ptr-001", "s1"),
        ("ptr-001", "s2"),
    ]
    head = world.head()
    world.night()
    assert world.head() == head

    (entry,) = world.archive.glob("ledger/*/*/*-actionings.jsonl")
    entry.unlink()  # as if a kill had come between the pattern's file and the ledger
    PatternFiles.of(world.home()).update_all()

    edit(world, "03-10", "status: actioned", "status: pattern")
    world.night("03-11")
    assert (world.rows(STATUS), len(world.files("tickets/*/*"))) == ([("pattern", [name])], 1)


def test_one_problem_that_keeps_coming_up_has_one_ticket(world):
    for day in (7, 8, 9):
        world.stated(f"s{day}", f"03-0{day}", problems=[f"{STALL} (unresolved)"])
    world.night()
    assert world.rows(STATUS) == [("actioned", world.column("select ticket_id from tickets"))]


def test_a_pattern_that_was_only_inferred_waits_and_is_surfaced(world):
    failing(world, "s1", "03-08", "/code/a")
    failing(world, "s2", "03-09", "/code/b")
    world.night()
    for command in ("status", "patterns"):
        assert "is in review: it was inferred" in world.cli(command).stdout
    decide(world, "accept", "Recurring")
    assert world.column("select status from patterns") == ["actioned"]


@pytest.mark.second_tier
@pytest.mark.parametrize("by", ["command", "edit"])
def test_only_evidence_from_after_its_resolution_is_a_recurrence(world, by):
    world.stated("s1", "03-01", "/code/a", discoveries=FACT)
    world.stated("s2", "03-02", "/code/b", discoveries=FACT)
    world.night("03-03")
    world.stated("before", "03-04 09:00", "/code/b", discoveries=FACT)
    if by == "command":
        world.now = at("03-04")
        resolve_pattern(world.home(), "ptr-001", "Raised the timeout")
    else:
        edit(world, "03-04", "status: actioned", "status: resolved")
    world.night("03-05")
    standing = "select status, session_count, recurred_on::text from patterns"
    assert world.rows(standing) == [("resolved", 3, None)]

    world.stated("after", "03-06", "/code/a", discoveries=FACT)
    assert "was resolved, and is back" in str(world.night("03-07").highlights)
    assert world.rows(standing) == [("resolved", 4, "2026-03-06")]
    file = world.archive / "patterns/ptr-001.md"
    assert "### Recurrence\n- After it was resolved: 2026-03-06 a session after" in file.read_text()
    assert ("Raised the timeout" in file.read_text()) == (by == "command")

    assert "came back on 2026-03-06" in world.cli("patterns").stdout
    world.cli("patterns", "resolve", "ptr-001")
    assert world.json("patterns") == [] and "Recurrence" not in file.read_text()


def test_a_persons_edits_to_our_own_lines_survive(world):
    for number in (1, 2, 3):
        failing(world, f"s{number}", f"03-0{number}")
    world.night()
    text = (world.archive / "patterns/ptr-001.md").read_text()
    (wrong,) = [line for line in text.splitlines(True) if "session s2" in line]
    edits = ["status: pattern  # ask Sam\npriority: 010", "session s1: (my fault)", "Pin it. Find the"]
    file = edit(
        world, "03-10", wrong, "", "status: pattern", edits[0], "session s1:", edits[1], "Find the", edits[2]
    )
    edit(world, "03-10", "occurrences: 3", "occurrences: 9  # too many")
    failing(world, "s4", "03-05")
    world.night("03-11")
    assert [kept for kept in edits if kept not in file.read_text()] == []
    assert world.column("select session_id from pattern_evidence") == ["s1", "s3", "s4"]
    assert "occurrences: 3  # too many\n" in file.read_text() and "session s2" not in file.read_text()


def test_the_file_gives_one_projects_fix_while_another_still_suffers(world):
    world.stated("s1", "03-07", "/code/a", problems=[f"{STALL} (unresolved)"])
    world.stated("s2", "03-08", "/code/b", problems=[f"{STALL} (unresolved)"])
    world.night()
    file = world.archive / "patterns/ptr-001.md"
    assert "Solved Elsewhere" not in file.read_text()
    world.stated("s3", "03-09", "/code/a", problems=[f"{STALL} (resolved by flushing the buffer)"])
    world.night()
    assert "### Solved Elsewhere\n- Still open in b. a solved it: flushing the buffer" in file.read_text()
    assert "flushing" not in str(world.files("tickets/b/*"))
    world.stated("s4", "03-10 08:00", "/code/b", problems=[f"{STALL} (resolved)"])
    world.night()
    assert "Solved Elsewhere" not in file.read_text()


@pytest.mark.second_tier
def test_a_file_that_becomes_unreadable_is_left_alone_and_loses_nothing(world):
    world.stated("s1", "03-08", "/code/a", discoveries=FACT)
    world.stated("s2", "03-09", "/code/b", discoveries=FACT)
    world.night()
    broken = edit(world, "03-10", "status: actioned", "status: [actioned").read_text()
    world.stated("s3", "03-10", "/code/a", discoveries=FACT)
    world.stated("s4", "03-10", "/code/b", discoveries=FACT)
    assert "New evidence was not added" in str(world.night("03-11").warnings)
    assert world.files("patterns/*") == {"patterns/ptr-001.md": broken.encode()}
    assert world.json("status")["tickets_without_evidence"] == []
    assert "No readable pattern" in world.cli("patterns", "resolve", "ptr-001", status=1).stderr
    edit(world, "03-11", "[actioned", "actioned")
    world.stated("s5", "03-11 08:00", "/code/b", discoveries=FACT)
    world.night()
    assert world.rows("select status, session_count from patterns") == [("actioned", 5)]


@pytest.mark.parametrize("decision", ["accept", "dismiss"])
def test_a_repeated_workflow_suggestion_has_one_ticket_or_stays_dismissed(world, decision, monkeypatch):
    text = "<!-- BEGIN_SESSION_SUMMARY -->\n### Workflow\n- Lint each commit\n<!-- END_SESSION_SUMMARY -->"
    world.put("sessions/a/2026-03-08-s1.md", text)
    world.night()
    decide(world, decision)
    monkeypatch.setenv("LEARNINGS_WORKFLOW_PROJECT", "habits")
    world.put("sessions/b/2026-03-09-s2.md", text)
    world.night()
    filed = world.column("select ticket_id from tickets where type = 'task' and state = 'filed'")
    assert len(filed) == len(world.files("tickets/*/*")) == (decision == "accept")
    assert world.rows(STATUS) == [("actioned" if filed else "pattern", filed)]


def test_what_was_dismissed_is_not_filed_as_a_pattern(world):
    world.stated("s1", "03-08", "/code/a", discoveries=FACT)
    world.night()
    decide(world, "dismiss")
    world.stated("s2", "03-09", "/code/b", discoveries=FACT)
    world.night()
    assert world.column("select state from tickets where source_id = 'ptr-001'") == ["review"]


def test_a_pattern_that_is_all_about_one_ticket_gets_no_twin(world, checkout):
    checkout.add("ap-1a2b", "Port the index")
    for day in (7, 8, 9):
        world.stated(
            f"s{day}", f"03-0{day}", checkout.root, problems=["Locks time out in ap-1a2b (resolved)"]
        )
    world.night()
    assert (world.rows(STATUS), list(checkout.texts())) == ([("actioned", ["ap-1a2b"])], ["ap-1a2b"])
