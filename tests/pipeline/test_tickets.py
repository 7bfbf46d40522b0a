"""What is filed, what waits, and that nothing is filed twice."""

from datetime import date

import pytest
from msgspec.structs import replace

from learnings_assets.analysts.offline.analyst import OfflineAnalyst
from learnings_assets.demo.script import marked_summary
from learnings_assets.domain.tickets.ticket import headline
from learnings_assets.pipeline.sessions.pending import Selection
from learnings_assets.pipeline.sessions.summarize import summarize_days
from tests.archive.test_summary_files import FILE

STALL = "Uploads stall at the last part"
TICKETS = "select type, title, state from tickets order by title"


def test_what_a_summary_states_is_filed_and_what_is_inferred_waits_for_review(world):
    problems = [f"{STALL} (unresolved)", "The login loops (resolved)", "Search feels slow"]
    world.stated(
        "s1", "03-09", problems=problems, incomplete=["Add the retry button"], decisions=["Use S3 (auto)"]
    )
    script = world.script("s2", "03-09").prompt("Migrate")
    script.todos({"Migrate the billing table to the new schema": "pending"}).save()
    world.night()
    assert world.rows(TICKETS) == [
        ("task", "Add the retry button", "filed"),
        ("task", "Migrate the billing table to the new schema", "review"),
        ("bug", "Search feels slow", "review"),
        ("bug", STALL, "filed"),
    ]
    assert sorted(world.files("tickets/app/*")) == sorted(
        world.column("select location from tickets where state = 'filed'")
    )
    assert world.column("select count(distinct ticket_id) from lineage") == [4]
    assert world.column("select count(*) from items where verdict is null") == [0]


def test_a_loose_end_that_names_its_ticket_gets_no_twin(world):
    world.put(
        "sessions/kiln/2026-03-09-007.md",
        FILE.replace("porcelain firings", "porcelain, see `cone-chart-0b7e`"),
    )
    world.night()
    assert [(kind, state) for kind, _, state in world.rows(TICKETS) if state != "review"] == [
        ("bug", "filed"),
        *[("note", "waiting")] * 2,
    ]
    line = FILE.splitlines().index("- Cooling overshoots the target (diagnosed, fix in progress)") + 1
    assert world.rows(
        "select transcript, first_line from lineage join tickets using (ticket_id) where type = 'bug'"
    ) == [("sessions/kiln/2026-03-09-007.md", line)]


def test_a_file_that_arrives_processed_counts_and_files_nothing(world):
    file = world.put("sessions/kiln/2026-03-09-007.md", FILE.replace("processed: false", "processed: true"))
    world.night()
    file.write_text(file.read_text().replace("- Draw", "- Order more clay before spring\n- Draw"))
    world.night()
    assert world.rows(TICKETS) == []
    assert world.column("select item_count from rollups where level = 'annual'") == [7]


def test_a_bullet_added_after_we_set_the_flag_is_filed(world):
    file = world.put("sessions/kiln/2026-03-09-007.md", FILE)
    world.night()
    file.write_text(file.read_text().replace("- Draw", "- Order more clay before spring\n- Draw"))
    world.night()
    assert ("task", "Order more clay before spring", "filed") in world.rows(TICKETS)


def test_rewording_a_filed_bullet_files_no_twin(world):
    file = world.put("sessions/kiln/2026-03-09-007.md", FILE)
    world.night()
    file.write_text(file.read_text().replace("Cooling overshoots the target", "It cools too far"))
    world.night()
    assert ("bug", "It cools too far", "review") in world.rows(TICKETS)
    assert len(world.files("tickets/*/*")) == 2


@pytest.mark.parametrize("text", ["An issue in x86-64 builds", "The issue: UTF-8 names are garbled"])
def test_a_word_that_only_looks_like_a_ticket_id_holds_nothing_back(world, text):
    world.stated("s1", "03-09", problems=[f"{text} (unresolved)"])
    world.night()
    assert world.rows(TICKETS) == [("bug", text, "filed")]


def test_a_problem_whose_tag_a_person_changes_is_triaged_again(world):
    world.stated("s1", "03-09", problems=[f"{STALL} (resolved)"])
    world.night()
    (file,) = world.archive.glob("sessions/*/*")
    file.write_text(file.read_text().replace("(resolved)", "(unresolved)"))
    world.night()
    assert world.rows(TICKETS) == [("bug", STALL, "filed")]


def test_a_loose_end_that_the_next_marked_summary_drops_waits_for_review(world):
    script = world.script("s1", "03-09").prompt("Fix it").reply("Looking.")
    script.compact(marked_summary("Began.", incomplete=["Add the retry button", "Port the index"]))
    script.prompt("Go on").reply(marked_summary("Went on.", incomplete=["Port the index"])).save()
    world.night()
    assert world.rows(TICKETS) == [
        ("task", "Add the retry button", "review"),
        ("task", "Port the index", "filed"),
    ]


def test_a_repeat_adds_evidence_and_no_ticket(world):
    world.stated("s1", "03-08", problems=[f"{STALL} (unresolved)"], incomplete=[STALL])
    world.night()
    world.stated("s0", "03-07", problems=["**Uploads** still stall at the last part. (unresolved)"])
    world.stated("s2", "03-09", "/code/other", problems=[f"{STALL} (unresolved)"])
    world.night()
    assert world.rows(
        "select project, count(*), count(distinct ticket_id) from lineage "
        "join tickets using (ticket_id) where type = 'bug' group by 1 order by 1"
    ) == [
        ("app", 3, 1),
        ("other", 1, 1),
    ]


@pytest.mark.parametrize("other", ["Uploads never stall at the last part", "Uploads stall at the first part"])
def test_a_statement_with_another_meaning_is_no_repeat(world, other):
    world.stated("s1", "03-08", problems=[f"{STALL} (unresolved)", f"{other} (unresolved)"])
    world.night()
    assert len(world.rows(TICKETS)) == 2


@pytest.mark.parametrize("fix_arrives_first", [True, False])
def test_a_loose_end_that_a_later_session_resolves_is_not_filed(world, fix_arrives_first):
    world.stated("fix", "03-09", problems=[f"{STALL} (resolved)"])
    if fix_arrives_first:
        world.night()
    world.stated("bug", "03-08", problems=[f"{STALL} (unresolved)"])
    world.night()
    assert (world.rows(TICKETS), world.column("select is_open from items")) == ([], [False, False])

    world.stated("again", "03-10 08:00", problems=[f"{STALL} (unresolved)"])
    world.night()
    assert world.rows(TICKETS) == [("bug", STALL, "filed")]


def test_a_later_summary_in_the_same_session_resolves_an_earlier_one(world):
    script = world.script("s1", "03-09").prompt("Fix it").reply("Looking.")
    for tag in ("unresolved", "resolved"):
        script.compact(marked_summary("Worked on uploads.", problems=[f"{STALL} ({tag})"]))
    script.save()
    world.night()
    assert world.rows(TICKETS) == []


def test_a_candidate_in_review_is_dismissed_when_its_work_is_finished(world):
    task = "Migrate the billing table to the new schema"
    script = world.script("s1", "03-10 08:00").prompt("Migrate").todos({task: "pending"})
    script.save()
    world.night()
    assert world.rows(TICKETS) == [("task", task, "review")]
    script.prompt("Go on").todos({task: "completed"}).save()
    world.night()
    assert world.rows(TICKETS) == [("task", task, "dismissed")]


def test_a_backfill_does_not_flood_the_tracker(world):
    world.stated("old", "02-23", incomplete=["Rotate the signing keys"])
    world.stated("edge", "02-24", "/code/other", incomplete=["Rotate the backup keys"])
    world.stated("new", "03-09", incomplete=[f"Port module {number} to the new API" for number in range(7)])
    by_state = "select state, reason, count(*) from tickets group by all order by all"
    for _ in range(2):  # the limit is for the day, not for the run
        world.night()
        assert world.rows(by_state) == [
            ("filed", "", 6),
            ("waiting", "older than 14 days", 1),
            ("waiting", "the project has had its 5 tickets for the day", 2),
        ]
    world.night("03-11")
    assert world.rows(by_state) == [("filed", "", 8), ("waiting", "older than 14 days", 1)]


def test_a_ticket_that_a_person_deleted_is_not_filed_again(world):
    world.stated("s1", "03-09", problems=[f"{STALL} (unresolved)"])
    world.night()
    next(world.archive.glob("tickets/*/*")).unlink()
    world.night("03-11")
    assert world.files("tickets/*/*") == {}


class Bold(OfflineAnalyst):
    """Finds what the offline analyst does, and is sure enough of it to have it filed."""

    def summarize(self, turns):
        found = OfflineAnalyst.summarize(turns)
        return replace(
            found, items=tuple(replace(i, text=f"Surely {i.text}", is_stated=True) for i in found.items)
        )


def test_a_forced_analysis_keeps_the_lineage_of_filed_tickets(world):
    world.script("s1", "03-09").prompt("Migrate").todos(
        {"Migrate the billing table to the new schema": "pending"}
    ).save()
    world.parts["analyst"] = Bold()
    world.night()
    lineage, counts = (
        world.rows("from lineage"),
        world.rows("select prompt_count, output_tokens from sessions"),
    )
    assert world.column("select state from tickets") == ["filed"]

    world.parts.clear()
    summarize_days(world.home(), Selection(frozenset({date(2026, 3, 9)}), is_forced=True))
    world.night()
    assert set(world.rows("from lineage")) >= set(lineage)
    assert world.column("select state from tickets") == ["filed"]
    assert world.rows("select prompt_count, output_tokens from sessions") == counts


@pytest.mark.parametrize("text", ["-1 is returned for `f(**options)`", "--force is ignored", "#12 is back"])
def test_a_title_keeps_signs_that_mean_something(text):
    assert headline(text) == headline(f"- **{text}**") == text
