"""Rollups: their counts, when they are sealed, and how they are corrected."""

from datetime import date

import pytest
import yaml
from msgspec.structs import replace

from learnings_assets.analysts.offline.analyst import OfflineAnalyst
from learnings_assets.archive.rollups import SealedError, read_rollup, write_rollup
from learnings_assets.domain.errors import LearningsError
from learnings_assets.domain.periods import Period
from learnings_assets.pipeline import audit
from learnings_assets.pipeline.rollups.build import build_rollups
from learnings_assets.pipeline.rollups.restate import restate
from tests.world import at, git

SEALED = "select period from rollups where sealed_at is not null order by period"
LATE = "select period from rollups where is_late order by period"


def revisions(world):
    return dict(world.rows("select period, revision from rollups"))


def test_counts_reconcile_across_levels_and_over_a_straddling_week(world):
    world.stated("s1", "03-27", decisions=["Bill in cents, never in floats (human)"])
    world.chat("s2", "03-31 23:00", "/code/web").jump(at("04-01 01:00")).prompt("More").shell("make").save()
    world.stated(
        "s3", "04-02", decisions=["Drop the legacy export (auto)"], incomplete=["Tell the customers"]
    )
    world.night("04-03")

    assert dict(world.rows("select period, session_count from rollups where level != 'daily'")) == {
        "2026-W13": 1,
        "2026-W14": 2,
        "2026-03": 2,
        "2026-04": 2,
        "2026": 3,
    }
    totals = "sum(prompt_count), sum(tool_call_count), sum(output_tokens)"
    assert world.rows(f"select distinct {totals} from rollups group by level") == world.rows(
        f"select {totals} from sessions"
    )
    assert world.column("select distinct sum(item_count) from rollups group by level") == [3]

    march, april, year = (
        (world.archive / f"rollups/{name}.md").read_text()
        for name in ("monthly/2026-03", "monthly/2026-04", "annual/2026")
    )
    assert ("Bill in cents" in march, "legacy export" in march, "legacy export" in april) == (
        True,
        False,
        True,
    )
    assert "- app: Bill in cents, never in floats (human)" in year
    assert "### Open Items\n- app: Tell the customers" in year
    fields = yaml.safe_load(year.split("---\n")[1])
    assert (fields["level"], fields["date"], fields["projects"], fields["sessions"]) == (
        "annual",
        date(2026, 1, 1),
        ["app", "web"],
        3,
    )


class Counting(OfflineAnalyst):
    def __init__(self):
        self.narrated = []

    def narrate(self, brief):
        self.narrated.append(brief.period.name)
        return OfflineAnalyst.narrate(brief)


def test_a_rollup_is_rebuilt_while_open_and_sealed_without_a_second_call(world):
    analyst = world.parts["analyst"] = Counting()
    world.chat("s1", "03-08 08:00")
    world.night("03-08")
    world.chat("s2", "03-08 13:00")
    world.night("03-08 14:00")
    assert (world.column(SEALED), world.column("select distinct session_count from rollups")) == ([], [2])

    analyst.narrated.clear()
    world.night("03-09")
    assert world.column(SEALED) == ["2026-03-08", "2026-W10"]
    world.night("2027-01-01")
    assert (len(world.column(SEALED)), len(world.files("rollups/*/*")), analyst.narrated) == (4, 4, [])


def test_a_day_is_not_sealed_before_transcripts_were_read_past_its_end(world):
    world.chat("s1", "03-08 08:00")
    world.night("03-08")
    world.now = at("03-09")
    build_rollups(world.home(), [Period.parse("2026-03-08")])
    assert world.column(SEALED) == []


def test_a_silent_machine_is_waited_for_three_days(world):
    world.put("machines/laptop.json", '{"machine": "laptop", "captured_through": "2026-03-02"}')
    world.chat("s1", "03-02")
    world.chat("s2", "03-03")
    world.night("03-06")
    assert world.column(SEALED) == ["2026-03-02"]
    world.night("03-07")
    assert world.column(SEALED) == ["2026-03-02", "2026-03-03"]
    home = world.home()
    with home.database.tables() as tables:
        assert [row["machine"] for row in audit.silent_machines(tables, home.settings, home.clock.today)] == [
            "laptop"
        ]


def test_late_data_becomes_items_and_is_reported_until_it_is_restated(world):
    world.chat("s1", "02-10")
    world.chat("s2", "02-20")
    world.night()
    sealed = world.files("rollups/*/2026-*")
    world.stated("late", "02-10", decisions=["Bill in cents (human)"])
    world.night()
    assert world.files("rollups/*/2026-*") == sealed
    assert world.column(LATE) == ["2026-02", "2026-02-10", "2026-W07"]
    assert world.column("select text from items") == ["Bill in cents"]

    restate(world.home(), Period.parse("2026-02-10"))
    assert revisions(world) == {
        "2026-02-10": 2,
        "2026-W07": 2,
        "2026-02": 2,
        "2026": 1,
        "2026-02-20": 1,
        "2026-W08": 1,
    }
    assert world.files("rollups/*/2026-*").items() > sealed.items()
    assert world.column(LATE) == []
    for path in world.column("select path from rollups where revision = 2 or level = 'annual'"):
        assert "Bill in cents" in (world.archive / path).read_text()
    assert len(world.column(SEALED)) == 5


@pytest.mark.parametrize("period", [None, Period.parse("2026-03")])
def test_restating_takes_in_every_late_part_and_spares_the_other_month_of_a_week(world, period):
    world.chat("s1", "03-31")
    world.chat("s2", "04-01")
    world.night("05-10")
    world.chat("late", "03-31")
    world.night()
    restate(world.home(), period)
    assert {name for name, revision in revisions(world).items() if revision == 2} == {
        "2026-03-31",
        "2026-W14",
        "2026-03",
    }
    assert world.column(LATE) == []


def test_only_what_is_sealed_can_be_restated(world):
    world.chat("s1", "03-09")
    world.night()
    for name, cause in (("2026-03", "not sealed"), ("2025", "no sessions")):
        with pytest.raises(LearningsError, match=cause):
            restate(world.home(), Period.parse(name))


def test_the_write_path_refuses_a_sealed_rollup(world):
    world.chat("s1", "03-09")
    world.night()
    rollup = read_rollup(world.archive, "rollups/daily/2026-03-09.md")
    with pytest.raises(SealedError):
        write_rollup(world.archive, replace(rollup, projects=("other",)))


@pytest.mark.parametrize("harm", ["edit", "unseal", "delete"])
def test_a_harmed_seal_is_reported_and_neither_rebuilt_nor_committed(world, harm):
    world.chat("s1", "03-09")
    world.night()
    file, head = world.archive / "rollups/daily/2026-03-09.md", world.head()
    if harm == "delete":
        file.unlink()
    else:
        file.write_text(
            file.read_text().replace("sealed_at" if harm == "unseal" else "sessions: 1", "x: 2\ny")
        )
    files = world.files("rollups/daily/*")
    world.night()
    home = world.home()
    with home.database.tables() as tables:
        assert {row["path"] for row in audit.broken_seals(tables, "daily")} == {"rollups/daily/2026-03-09.md"}
    assert world.files("rollups/daily/*") == files
    assert git(world.archive, "diff", head, "HEAD", "--", "rollups/daily") == ""

    git(world.archive, "checkout", "--", "rollups/daily")
    world.night()
    assert world.rows("from faults") == []


def test_another_tools_rollup_is_never_overwritten(world):
    theirs = "---\nlevel: daily\ndate: 2026-03-09\nsessions: 1\n---\n\n### Summary\nA good day.\n"
    file = world.put("rollups/daily/2026-03-09.md", theirs)
    world.chat("s1", "03-09")
    world.night()
    restate(world.home(), None)
    assert (file.read_text(), revisions(world)["2026-03-09"]) == (theirs, 2)


def test_a_sealed_day_shows_what_was_open_on_that_day(world):
    world.stated("s1", "03-03", problems=["Uploads stall at the last part (unresolved)"])
    world.stated("s2", "03-05", problems=["Uploads stall at the last part (resolved)"])
    world.night()
    assert (
        "### Open Items\n- app: Uploads stall" in (world.archive / "rollups/daily/2026-03-03.md").read_text()
    )
    assert "### Open Items\nNone." in (world.archive / "rollups/weekly/2026-W10.md").read_text()
