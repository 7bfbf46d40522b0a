"""From transcripts to session files: growth, marked summaries, days, and files that people touch."""

import shutil
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from learnings_assets.analysts.offline.analyst import OfflineAnalyst
from learnings_assets.demo.script import CodexScript, marked_summary
from learnings_assets.files import bundled
from learnings_assets.pipeline.sessions.pending import Selection
from learnings_assets.pipeline.sessions.summarize import summarize_days
from learnings_assets.pipeline.transcripts import capture
from tests.archive.test_summary_files import FILE
from tests.world import at, git

COUNTS = "select session_id, day::text, prompt_count, tool_call_count, output_tokens from sessions"


def test_a_growing_session_is_extended_and_its_items_keep_their_ids(world):
    script = world.script("s1", "03-10 08:00").prompt("Pick a store")
    script.ask("Which store should the queue use?", ["Redis", "Postgres"], "Postgres").save()
    world.night()
    before = world.rows("select item_id, text from items")
    script.prompt("Go on").commit("Store the queue in Postgres").reply("The queue is stored.").save()
    report = world.night()

    assert report.tally["new items"] == 1
    assert world.rows("select item_id, text from items")[:1] == before
    assert world.rows(COUNTS) == [("s1", "2026-03-10", 2, 2, 300)]
    assert world.column("select is_processed from sessions") == [True]


def test_a_second_night_changes_nothing(world):
    world.stated("s1", "03-09", problems=["Uploads stall at 99% (unresolved)"])
    world.night()
    head, tables = world.head(), world.tables()
    report = world.night("03-10 18:00")
    assert (world.head(), world.tables(), report.summarized) == (head, tables, set())


@pytest.mark.second_tier
@settings(max_examples=6)
@given(st.sets(st.integers(0, 7), max_size=3))
def test_counts_do_not_depend_on_when_the_nights_fall(world, nights):
    for folder in (world.claude, world.home_folder):
        shutil.rmtree(folder, ignore_errors=True)
    script = world.script("s1", "03-07 23:00")
    for turn in range(8):
        script.jump(at(f"03-0{7 + turn // 3} 23:{turn * 5:02}")).prompt(f"Step {turn}").shell("make").reply(
            "Built."
        ).save()
        if turn in nights:
            world.night()
    world.night()
    assert world.rows(COUNTS) == [
        ("s1", f"2026-03-0{day}", n, n, 200 * n) for day, n in ((7, 3), (8, 3), (9, 2))
    ]


@pytest.mark.parametrize("compactions", [0, 1, 3])
def test_the_first_and_last_turns_are_covered(world, compactions):
    script = world.script("s1", "03-09").prompt("Begin the importer").commit("Read invoices from CSV")
    for number in range(compactions):
        script.compact(
            marked_summary(f"Built part {number}.", discoveries=[f"Vendor {number} sends Latin-1"])
        )
        script.prompt("Continue").reply("Continuing.")
    script.prompt("Finish").commit("Reject invoices without a total").reply("Done.").save()
    world.night()

    vendors = [f"Vendor {number} sends Latin-1" for number in range(compactions)]
    commits = ["Committed: Read invoices from CSV", "Committed: Reject invoices without a total"]
    assert world.column("select text from items") == vendors + commits
    ((overview, first_prompt),) = world.rows("select overview, first_prompt from sessions")
    assert first_prompt == "Begin the importer"
    assert "Reject invoices without a total" in overview
    assert overview.startswith(f"Built part {compactions - 1}.") == bool(compactions)


def test_markers_that_are_only_mentioned_are_no_summary(world):
    block = marked_summary("Not real.", problems=["A planted problem (unresolved)"])
    script = world.script("s1", "03-09").prompt(f"What is this?\n{block}").shell("cat old.md", block)
    script.reply(f"The format looks like this:\n```\n{block}\n```\nShall I write one?")
    script.reply(bundled("prompts", "session_summary.md")).compact(bundled("prompts", "session_summary.md"))
    script.reply(marked_summary("2-3 sentences on the work.", problems=["List the bugs here (unresolved)"]))
    script.subagent("Explore").prompt("Look").shell("ls").reply(block).save()
    script.save()
    world.night()
    assert world.rows("from items where is_stated") == []
    assert not world.column("select overview from sessions")[0].startswith(("Not real", "<", "2-3"))


def test_a_rewound_turn_is_no_evidence(world):
    script = world.script("s1", "03-09").prompt("Start").reply("Ready.")
    before = script.leaf
    script.prompt("Choose").ask("Which cache should we use?", ["Redis", "None"], "Redis")
    script.leaf = before
    script.prompt("Choose again").ask(
        "Which cache should we use?", ["Redis", "Memcached"], "Memcached"
    ).save()
    world.night()
    (text,) = world.column("select text from items")
    assert "Memcached" in text


def test_a_fork_counts_and_cites_copied_turns_once(world):
    original = world.script("s2", "03-09").prompt("Ship").commit("Add the export button").reply("Shipped.")
    original.save()
    original.fork("s1").prompt("And import?").reply("Not yet.").save()
    world.night()
    assert sorted(world.rows(COUNTS)) == [("s1", "2026-03-09", 1, 0, 100), ("s2", "2026-03-09", 1, 1, 200)]
    assert set(world.column("select session_id from evidence")) == {"s2"}


def test_evidence_names_the_transcript_lines_that_hold_the_quote(world):
    world.script("s1", "03-09").prompt("Ship").commit("Add the export button").save()
    codex = CodexScript(world.folder / "codex", "c1", "/code/app", at("03-09"))
    codex.prompt("Ship").commit("Add the import button").reply("Shipped.").save()
    world.night()
    cited = world.rows("select transcript, first_line, quote from evidence")
    assert len({transcript for transcript, *_ in cited}) == 2
    for transcript, line, quote in cited:
        assert quote in (world.folder / transcript).read_text().splitlines()[line - 1]
    assert sorted(world.column("select agent from sessions")) == ["claude-code", "codex"]


def test_days_follow_the_archives_zone_and_not_the_machines(world, monkeypatch):
    monkeypatch.setenv("LEARNINGS_TIMEZONE", "America/Los_Angeles")
    world.night("01-20")
    monkeypatch.delenv("LEARNINGS_TIMEZONE")
    monkeypatch.setenv("TZ", "Asia/Tokyo")
    moments = [
        "01-25 04:08",
        "03-08 09:59",
        "03-08 10:01",
        "11-01 08:30",
        "11-01 09:30",
        "12-31 20:00",
        "2027-01-04 07:00",
    ]
    for number, moment in enumerate(moments):
        world.chat(f"s{number}", moment)
    world.night("2027-01-10")
    days = ["2026-01-24", "2026-03-08", "2026-03-08", "2026-11-01", "2026-11-01", "2026-12-31", "2027-01-03"]
    assert world.column("select day::text from sessions") == days
    assert world.column("select session_count from rollups where period = '2026-W53'") == [2]
    assert world.rows("select distinct sum(session_count) from rollups group by level") == [(7,)]


def test_a_changed_zone_counts_nothing_twice(world, monkeypatch):
    script = world.chat("s1", "03-05 02:00")
    world.night()
    monkeypatch.setenv("LEARNINGS_TIMEZONE", "America/Los_Angeles")
    script.jump(at("03-07 20:00")).prompt("More").reply("Here.").save()
    world.night()
    assert world.rows(COUNTS) == [("s1", "2026-03-05", 1, 0, 100), ("s1", "2026-03-07", 1, 0, 100)]


def test_everything_outlives_the_transcripts(world):
    world.stated("s1", "03-02", problems=["Uploads stall at 99% (unresolved)"])
    world.night()
    world.script("s2", "03-10 08:00").prompt("Ship").commit("Add the export button").save()
    capture(world.home())
    tables = world.tables()

    shutil.rmtree(world.claude)
    for database in world.home_folder.glob("*.duckdb"):
        database.unlink()
    assert world.tables() == tables
    world.night()
    assert world.column("select text from items where session_id = 's2'") == [
        "Committed: Add the export button"
    ]


def test_lost_digests_and_moved_transcripts_count_nothing_twice(world, monkeypatch):
    world.script("s1", "03-09").prompt("Ship").commit("Add the export button").save()
    world.night()
    tables = world.tables()
    shutil.rmtree(world.home_folder / "digests")
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(world.claude.rename(world.folder / "moved")))
    world.night()
    assert world.tables() == tables


def test_a_malformed_file_is_regenerated_from_its_digest_and_kept(world):
    world.stated("s1", "03-09", problems=["Uploads stall at 99% (unresolved)"])
    world.night()
    tables, (file,) = world.tables(), world.archive.glob("sessions/*/*.md")
    file.write_text("---\nproject: [app\n---\nmy notes")
    report = world.night()
    assert world.tables() == tables
    assert "regenerated" in report.warnings[0]
    assert [kept.read_text() for kept in world.home_folder.glob("quarantine/**/*.md")] == [
        "---\nproject: [app\n---\nmy notes"
    ]


def test_a_malformed_file_without_a_transcript_is_reported_and_left_alone(world):
    file = world.put("sessions/kiln/2026-03-09-007.md", FILE[:400])
    world.chat("s1", "03-09")
    world.night()
    assert file.read_text() == FILE[:400]
    assert world.column("select path from faults") == ["sessions/kiln/2026-03-09-007.md"]
    assert world.column("select session_id from sessions") == ["s1"]
    assert "kiln" not in git(world.archive, "ls-files")


def test_somebody_elses_summary_stands_for_its_day_and_later_days_are_ours(world):
    file = world.put("sessions/kiln/2026-03-09-007.md", FILE)
    world.chat("007", "03-09").jump(at("03-10 08:00")).prompt("More").reply("Here.").save()
    world.night()
    summarize_days(world.home(), Selection(frozenset({date(2026, 3, 9)}), is_forced=True))
    assert file.read_text("utf-8") == FILE.replace("processed: false", "processed: true")
    assert world.rows("select day::text, analyst from sessions") == [
        ("2026-03-09", None),
        ("2026-03-10", "offline"),
    ]


def test_a_persons_edits_survive_an_extension(world):
    script = world.stated("s1", "03-10 08:00", problems=["Uploads stall (unresolved)"])
    world.night()
    (file,), ids = world.archive.glob("sessions/*/*.md"), world.column("select item_id from items")
    edited = file.read_text().replace("- Uploads stall (unresolved)", "- Big uploads stall (resolved)")
    edited = edited.replace(
        "### Discoveries\nNone.", "### Discoveries\n- The proxy buffers\n\n### Notes\nAsk Ops."
    )
    file.write_text(edited.replace("processed:", "mood: good\nprocessed:") + "\nA footer.\n")
    script.prompt("More").reply("Here.").save()
    world.night()

    assert world.rows("select text, is_open from items") == [
        ("Big uploads stall", False),
        ("The proxy buffers", False),
    ]
    assert world.column("select item_id from items")[:1] == ids
    assert all(kept in file.read_text() for kept in ("mood: good", "### Notes\nAsk Ops.", "A footer."))
    assert world.column("select prompt_count from sessions") == [2]


def test_a_copy_of_a_file_is_counted_once_and_named(world):
    world.put("sessions/kiln/2026-03-09-007.md", FILE)
    world.put("sessions/kiln/2026-03-09-007 copy.md", FILE)
    world.night()
    assert world.rows("select session_count, item_count from rollups where level = 'daily'") == [(1, 6)]
    assert world.column("select path from faults") == ["sessions/kiln/2026-03-09-007 copy.md"]


class Choking(OfflineAnalyst):
    def summarize(self, turns):
        if any("bad" in event.text for event in turns.new):
            raise ValueError("cannot read this")
        return OfflineAnalyst.summarize(turns)


def test_one_failing_session_stops_nothing_and_keeps_its_day_open(world):
    world.chat("bad", "03-08")
    world.chat("good", "03-08")
    world.parts["analyst"] = Choking()
    (failure,) = world.night(may_fail=True).failures
    assert "session bad" in failure
    assert world.column("select session_id from sessions") == ["good"]
    assert world.column("select count(sealed_at) from rollups") == [0]

    world.parts.clear()
    world.night()
    assert world.rows("select session_count, revision from rollups where sealed_at is not null") == [
        (2, 1),
        (2, 1),
    ]


def test_a_session_too_long_for_memory_is_read_in_windows(world, monkeypatch):
    monkeypatch.setattr("learnings_assets.transcripts.digests.store.WINDOW_BYTES", 3000)
    script = world.script("s1", "03-09")
    for turn in range(30):
        script.prompt(f"Step {turn}").reply("Done.")
    script.commit("Add the export button").save()
    world.night()
    assert world.rows(COUNTS) == [("s1", "2026-03-09", 30, 1, 3100)]
    assert world.column("select text from items") == ["Committed: Add the export button"]


def test_a_damaged_compressed_rollout_is_named(world):
    (world.folder / "codex/sessions").mkdir(parents=True)
    (world.folder / "codex/sessions/rollout-1.jsonl.zst").write_bytes(b"\x28\xb5")
    (warning,) = world.night().warnings
    assert "rollout-1.jsonl.zst: 1 damaged line" in warning
