"""Archives that earlier releases wrote. They are never regenerated: every release must open them."""

import shutil
from pathlib import Path

from learnings_assets.services.setup import rebuild
from tests.world import at

ARCHIVES = Path(__file__).parent.parent / "archives"
PROXY, HEADER = "The staging proxy drops idle connections", "Finish the CSV header for app-12ab"
ROW_COUNTS = {"evidence": 12, "pattern_evidence": 4, "lineage": 11, "calls": 6, "rejections": 1, "faults": 0}


def test_an_archive_of_format_1_is_read_whole(world, monkeypatch):
    monkeypatch.setenv("LEARNINGS_MACHINE", "desk")
    world.now = at("01-05 18:00")
    shutil.copytree(ARCHIVES / "format-1", world.archive)
    before = world.files("[!.]*/**/*.*")
    rebuild(world.home())
    assert world.files("[!.]*/**/*.*") == before
    assert {view: len(world.rows(f"from {view}")) for view in ROW_COUNTS} == ROW_COUNTS
    for file in world.archive.glob("ledger/*/*/*"):
        assert len(world.rows(f"from raw.{file.stem[3:]}")) == file.read_bytes().count(b"\n"), file.name

    facts = "session_id, day::text, project, agent, analyst, prompt_count, tool_call_count, output_tokens"
    assert world.rows(f"select {facts} from sessions order by 1") == [
        ("0f67ecb5", "2025-12-30", "shop", None, None, None, None, None),
        ("c1", "2025-12-30", "app", "codex", "offline", 1, 1, 200),
        ("s1", "2025-12-30", "app", "claude-code", "offline", 1, 0, 100),
        ("s2", "2025-12-30", "shop", "claude-code", "offline", 1, 0, 100),
        ("s3", "2026-01-05", "app", "claude-code", "claude-api", 1, 1, 200),
        ("s4", "2026-01-05", "app", "claude-code", "offline", 1, 1, 200),
        ("s5", "2025-12-30", "app", "claude-code", "offline", 1, 0, 100),
    ]
    assert world.rows("select session_id, kind, text, is_open, verdict from items order by all") == [
        ("0f67ecb5", "decision", "Store discounts in cents", False, "file"),
        ("c1", "success", "Committed: Add the export button", False, "skip"),
        ("s1", "discovery", PROXY, False, "review"),
        ("s1", "incomplete", HEADER, True, "file"),
        ("s1", "problem", "Search feels slow", False, "review"),
        ("s1", "problem", "Uploads stall at the last part", False, "file"),
        ("s2", "discovery", PROXY, False, "review"),
        ("s3", "incomplete", "Port the importer", True, "file"),
        ("s4", "success", "Committed: Remove the old flag", False, None),
        ("s5", "incomplete", HEADER, True, "file"),
    ]
    assert world.rows("select pattern_id, status, session_count, project_count from patterns order by 1") == [
        ("ptr-001", "resolved", 2, 2),
        ("ptr-002", "observation", 2, 1),
    ]
    assert world.rows("select project, type, title, state from tickets order by all") == [
        ("app", "bug", "Search feels slow", "dismissed"),
        ("app", "bug", "Uploads stall at the last part", "filed"),
        ("app", "note", HEADER, "filed"),
        ("app", "note", f"Seen again: {HEADER}", "filed"),
        ("app", "task", f"CLAUDE.md: {PROXY}", "dismissed"),
        ("app", "task", "Port the importer", "filed"),
        ("cross-project", "task", f"Recurring: {PROXY}", "filed"),
        ("shop", "task", f"CLAUDE.md: {PROXY}", "dismissed"),
    ]
    rollups = world.rows("select period, revision, session_count, sealed_at is not null from rollups")
    assert set(rollups) == {
        *((period, 2, 5, True) for period in ("2025-12-30", "2026-W01", "2025-12", "2025")),
        *((period, 1, 1, False) for period in ("2026-01-05", "2026-W02", "2026-01", "2026")),
    }

    tickets = world.files("tickets/*/*")
    report = world.night()
    assert (world.files("tickets/*/*"), report.tally["new items"], world.rows("from faults")) == (
        tickets,
        1,
        [],
    )
