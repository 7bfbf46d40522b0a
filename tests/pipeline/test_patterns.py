"""What becomes a pattern, and what its file says."""

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from learnings_assets.domain.text.matching import Matcher
from learnings_assets.domain.text.strings import nearly_same, words

PATTERNS = "select pattern_id, status, session_count, project_count from patterns"


def failing(world, session_id, when, cwd="/code/app", module="yaml", times=1):
    script = world.script(session_id, when, cwd).prompt("Run the tests")
    error = f'Traceback (most recent call last):\n  File "{cwd}/a.py", line 3\n'
    error += f"ModuleNotFoundError: No module named {module!r}"
    for _ in range(times):
        script.shell("pytest", error, 1)
    script.save()


def test_one_incident_is_no_theme(world):
    failing(world, "s1", "03-08", times=30)
    failing(world, "s1-other", "03-09", module="numpy")
    world.night()
    assert (world.rows(PATTERNS), world.column("select count(*) from items")) == ([], [2])


@pytest.mark.second_tier
def test_an_observation_becomes_a_pattern_at_three_sessions_and_nights_do_not_raise_its_count(world):
    failing(world, "s1", "03-02")
    failing(world, "s2", "03-03", times=5)
    world.night("03-04")
    assert world.rows(PATTERNS) == [("ptr-001", "observation", 2, 1)]
    failing(world, "s3", "03-04")
    world.night("03-05")
    files = world.files("patterns/*")
    for day in range(6, 13):
        world.stated(f"other{day}", f"03-{day:02} 08:00", discoveries=[f"Fact number {day} is odd"])
        world.night(f"03-{day:02}")
    assert world.rows(PATTERNS) == [("ptr-001", "pattern", 3, 1)]
    assert world.files("patterns/*") == files

    _, head, body = files["patterns/ptr-001.md"].decode().split("---\n")
    fields = yaml.safe_load(head)
    assert (fields["occurrences"], fields["projects"], fields["tickets_created"]) == (3, ["app"], [])
    assert (str(fields["first_seen"]), str(fields["last_seen"])) == ("2026-03-02", "2026-03-04")
    assert "- 2026-03-03 app session s2: " in body
    assert "(observation, 2 sessions" in (world.archive / "rollups/daily/2026-03-03.md").read_text()
    assert "(pattern, 3 sessions" in (world.archive / "rollups/daily/2026-03-04.md").read_text()
    assert world.column("select count(*) from rollups where is_late") == [0]


def test_two_projects_make_a_pattern(world):
    world.stated("s1", "03-08", "/code/a", discoveries=["The staging proxy drops idle connections"])
    world.stated("s2", "03-09", "/code/b", discoveries=["Staging proxy drops idle connections."])
    world.night()
    assert world.rows(PATTERNS) == [("ptr-001", "actioned", 2, 2)]


@pytest.mark.parametrize(("second", "count"), [("03-07", 1), ("03-08", 0)])
def test_the_window_is_seven_days_in_whichever_order_sessions_arrive(world, second, count):
    failing(world, "s2", second)
    world.night()
    failing(world, "s1", "03-01")
    world.night()
    assert len(world.rows(PATTERNS)) == count


def test_a_known_pattern_gains_evidence_after_its_window_and_keeps_a_persons_edits(world):
    failing(world, "s1", "01-05")
    failing(world, "s2", "01-06")
    world.night()
    file = world.archive / "patterns/ptr-001.md"
    edited = file.read_text().replace("status: observation", "status: Resolved\nowner: me")
    edited = edited.replace("### Evidence\n", "### Evidence\n- 2025-12-01 web session old: the same\n")
    file.write_bytes(
        ("\ufeff" + edited + "\n### Notes\nIt is the base image.\n").replace("\n", "\r\n").encode()
    )
    failing(world, "s3", "03-09")
    world.night()
    assert world.rows(PATTERNS) == [("ptr-001", "resolved", 4, 2)]
    for kept in ("owner: me", "web session old: the same", "It is the base image.", "occurrences: 4"):
        assert file.read_text().count(kept) == 1
    assert file.read_text().count("session s1") == 1


def test_an_unreadable_file_is_left_alone_and_its_number_is_not_reused(world):
    file = world.put("patterns/ptr-001.md", "---\nstatus: [\n---\n")
    failing(world, "s1", "03-08")
    failing(world, "s2", "03-09")
    world.night()
    assert world.column("select pattern_id from patterns") == ["ptr-002"]
    assert (file.read_text(), world.column("select path from faults")) == (
        "---\nstatus: [\n---\n",
        ["patterns/ptr-001.md"],
    )


def test_a_problem_and_the_report_of_its_fix_are_one_incident(world):
    world.stated("s1", "03-08", problems=["Uploads stall at the last part (unresolved)"])
    world.stated("s2", "03-09", problems=["Uploads stall at the last part (resolved)"])
    world.night()
    assert world.rows(PATTERNS) == []


SENTENCES = st.lists(
    st.sampled_from(["use", "npm", "pnpm", "never", "for", "all", "builds"]), max_size=11
).map(" ".join)


@given(st.lists(SENTENCES, max_size=8), SENTENCES, st.sampled_from(["", "here", "never"]))
def test_the_index_finds_what_comparing_every_pair_would(known, sentence, added):
    known = [*known, f"{sentence} {added}"]
    matcher = Matcher()
    for text in known:
        matcher.add(text, text)
    for query in (sentence, known[-1]):
        assert matcher.matches(query) == [text for text in known if nearly_same(words(text), words(query))]


@pytest.mark.parametrize(
    "pair", [("Stop at retries < 3", "Stop at retries > 3"), ("Build it as C++", "Build it as C#")]
)
def test_a_symbol_can_turn_the_meaning_round(pair):
    assert not nearly_same(*map(words, pair))
