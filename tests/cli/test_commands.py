"""The commands, as real processes."""

import os
import re
import subprocess
import sys
from importlib.metadata import version

import pytest

from learnings_assets.cli.console import say_wrapped
from tests.world import days_ago, git

STALL = "Uploads stall at the [last] part"


def day(count):
    return days_ago(count).date().isoformat()


def everything(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_with_no_history_run_says_where_it_looked(world):
    said = world.cli("run").stdout
    assert f"{world.claude}/projects (does not exist)" in said
    assert "make demo" in said


@pytest.mark.second_tier
def test_the_demo_shows_a_ticket_a_pattern_and_a_sealed_rollup_and_reads_nothing_else(world):
    world.chat("private", days_ago(1))
    said = world.cli("demo", "--home", world.folder / "demo", LEARNINGS_ANALYST="oracle").stdout
    assert not world.home_folder.exists()
    assert "Ticket " in said and re.search(r"What keeps recurring.*\n.*ptr-", said)
    assert all(
        part in said for part in ("(#33, closed", "change (PR #57, not merged yet)", "Ingrid in finance")
    )

    world.home_folder, world.archive = world.folder / "demo", world.folder / "demo/archive"
    head = world.head()
    assert world.cli("run", LEARNINGS_HOME=str(world.home_folder)).stdout.startswith("Nothing new.")
    assert world.head() == head
    assert world.column("select count(distinct project) from sessions") == [3]
    assert world.column("select count(distinct agent) from sessions") == [3]
    assert {"merged", "open", "closed"} <= set(world.column("select state from changes"))
    checkout = world.home_folder / "history/code/storefront"
    assert git(checkout, "status", "--porcelain") == ""
    assert "Compute basket totals in cents" in git(checkout, "log", "--", "src/money.ts")
    assert "private" not in world.column("select session_id from sessions")
    assert (
        world.column("select count(*) from rollups where level = 'weekly' and sealed_at is not null")[0] >= 2
    )
    assert "not an empty folder" in world.cli("demo", "--home", world.home_folder, status=2).stderr


@pytest.mark.second_tier
def test_run_ends_with_a_few_plain_lines_in_any_locale(world):
    world.stated("s1", days_ago(1), "/code/мой проект", problems=["Загрузка зависает (unresolved)"])
    with world.chat("s2", days_ago(1)).path.open("ab") as file:
        file.write(b"{broken\n")
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    done = world.cli("run", is_fresh=True, **ascii_only)

    assert done.stdout.startswith("2 sessions summarized, 1 new item, 1 ticket filed, 4 rollups written")
    assert "(мой проект): Загрузка зависает" in done.stdout
    news, _, welcome = done.stdout.partition("\n\n")  # which only the first run has
    assert len(news.splitlines()) <= 5 and welcome.startswith("Still open:")
    assert re.search(r"Warning: .*s2.jsonl: 1 damaged line", done.stderr)
    assert "Загрузка зависает" in world.cli("trace", "s1", is_fresh=True, **ascii_only).stdout
    assert "1 damaged line" in world.cli("status", is_fresh=True, **ascii_only).stdout
    head = world.head()
    world.cli("run")
    assert world.head() == head


def test_a_dry_run_changes_nothing(world):
    script = world.chat("s1", days_ago(2))
    assert f"1 daily partition: {day(2)}" in world.cli("run", "--dry-run").stdout
    assert not world.home_folder.exists()

    world.now = days_ago(0)
    world.night()
    script.jump(days_ago(1)).prompt("More").reply("Here.").save()
    before = everything(world.home_folder)
    said = world.cli("backfill", "--from", day(5), "--to", day(0), "--force", "--dry-run").stdout
    assert f"2 daily partitions: {day(2)} to {day(1)}" in said
    assert everything(world.home_folder) == before


@pytest.mark.second_tier
def test_backfill_builds_its_range_and_force_restates_it(world):
    for count in (30, 3, 1):
        world.chat(f"s{count}", days_ago(count))
    daily = "select period, revision from rollups where level = 'daily'"
    world.cli("backfill", "--from", day(3), "--to", day(1))
    assert world.rows(daily) == [(day(3), 1), (day(1), 1)]
    assert [row["session_id"] for row in world.json("status")["pending_sessions"]] == ["s30"]

    world.cli("backfill", "--from", day(3), "--to", day(2), "--force")
    assert world.rows(daily) == [(day(3), 2), (day(1), 1)]
    assert world.column("select prompt_count from sessions") == [1, 1]


@pytest.fixture
def built(world):
    world.stated("0c51e7aa-1111", "03-08", "/code/a", problems=[f"{STALL} (unresolved)"])
    world.stated("0c51e7aa-2222", "03-09", "/code/b", problems=[f"{STALL} (unresolved)"])
    world.night()
    return world


def test_trace_goes_down_from_a_ticket_and_up_from_a_session(built):
    ((ticket, item, transcript, line),) = built.rows(
        "select ticket_id, item_id, transcript, first_line from lineage join tickets using (ticket_id) "
        "where session_id = '0c51e7aa-1111' and type = 'bug'"
    )
    down = built.cli("trace", ticket).stdout
    assert down.startswith(f"Ticket {ticket} (bug; filed at tickets/")
    assert f"{transcript}:{line}\n      > {STALL}" in down
    up = built.cli("trace", "0c51e7aa-1").stdout
    assert all(
        name in up for name in (item, ticket, "ptr-001", "2026-03-08 (sealed)", "2026-W10", "2026-03,")
    )
    assert len(built.json("trace", "ptr-001")["sessions"]) == 2
    assert ticket in [row["ticket_id"] for row in built.json("trace", "2026-W10")["tickets"]]


@pytest.mark.second_tier
def test_show_prints_each_kind_of_id(built):
    ((ticket, item),) = built.rows("select ticket_id, source_id from tickets where project = 'a'")
    for given, noun in (
        (ticket, "ticket"),
        (item, "item"),
        ("0c51e7aa-1111", "session"),
        ("ptr-001", "pattern"),
        ("2026-W10", "period"),
        ("2026", "period"),
    ):
        assert STALL in built.cli("show", given).stdout
        shown = built.json("show", given)
        assert (shown["noun"], shown["id"], len(shown["rows"])) == (noun, given, 1)


def test_sql_prints_rows_and_cannot_write(built):
    query = "select day, sum(prompt_count) as n, 1.5 as x from sessions group by day order by day limit 1"
    assert built.json("sql", query) == [{"day": "2026-03-08", "n": 1, "x": 1.5}]
    assert built.cli("sql", query).stdout == "day\tn\tx\n2026-03-08\t1\t1.5\n"
    assert "read-only" in built.cli("sql", "delete from raw.items", status=2).stderr


@pytest.mark.second_tier
def test_restate_and_rebuild(built):
    built.chat("late", "03-08")
    built.night()
    assert "Late data in 2026-03-08, 2026-W10." in built.cli("status").stdout
    assert "Restated 2026-W10 as revision 2" in built.cli("restate", "--late").stdout
    assert git(built.archive, "status", "--porcelain") == ""
    tables = built.tables()
    (built.home_folder / "learnings.duckdb").unlink()
    assert "3 sessions" in built.cli("rebuild").stdout
    assert built.tables() == tables


@pytest.mark.parametrize(
    ("arguments", "status", "told"),
    [
        (["show", "nope"], 1, "No session, item, pattern, ticket or period"),
        (["trace", "0c51"], 2, "2 ids start with"),
        (["show", "2025-01"], 1, "no rollup"),
        (["sql", "select nope from items"], 2, "nope"),
        (["sql", " "], 2, "query is empty"),
        (["restate"], 2, "either a period"),
        (["restate", "2026-13"], 2, "not a period"),
        (["backfill", "--from", "2026-03-09", "--to", "2026-03-01"], 2, "Swap them"),
        (["init", "--timezone", "Mars/Base"], 2, "such as Europe/Berlin"),
        (["init", "--remote", "/no/such/remote"], 1, "remote cannot be used"),
    ],
)
def test_a_mistake_gets_one_line(built, arguments, status, told):
    (line,) = built.cli(*arguments, status=status).stderr.splitlines()
    assert told in line


def test_reading_before_any_run_points_to_run(world):
    assert "learnings run" in world.cli("status", status=1).stderr


def test_init_saves_its_choices_and_a_renamed_host_stays_the_host(world):
    world.cli("init", "--timezone", "Asia/Tokyo", "--machine", "desk", "--analyst", "offline")
    world.cli("init", "--machine", "tower")
    found = world.json("status")
    assert (found["timezone"], found["machine"], found["host"]) == ("Asia/Tokyo", "tower", "tower")


@pytest.mark.second_tier
def test_two_runs_at_once_take_turns(world):
    world.stated("s1", days_ago(1), problems=[f"{STALL} (unresolved)"])
    runs = [
        subprocess.Popen(["learnings", "run"], stdout=subprocess.DEVNULL, env=os.environ) for _ in range(2)
    ]
    assert [run.wait() for run in runs] == [0, 0]
    assert (len(world.files("tickets/*/*")), git(world.archive, "rev-list", "--count", "HEAD")) == (1, "1")


def test_reading_commands_import_neither_dagster_nor_pandas():
    check = (
        "import sys, typer, learnings_assets.cli.main as cli; dict(typer.main.get_command(cli.app).commands);"
        "sys.exit(bool({'dagster', 'pandas'} & {*sys.modules}))"
    )
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0


def completed(world, line):
    words = {"COMP_WORDS": f"learnings {line}", "COMP_CWORD": str(line.count(" ") + 1)}
    return world.cli(_LEARNINGS_COMPLETE="complete_bash", **words).stdout.split()


def test_the_shell_completes_ids_and_projects_and_sets_up_no_home(world):
    assert completed(world, "show s") == [] and not world.home_folder.exists()
    world.stated("s1", "03-09", problems=["Uploads stall at the last part (unresolved)"])
    world.chat("s2", "03-09", "/code/$(reboot)")
    world.night()
    assert completed(world, "show s") == ["s1", "s2"]
    assert completed(world, "review --project ") == ["app"]


def test_filed_tickets_are_listed_and_a_mistyped_project_is_told(world):
    world.stated(
        "s1", "03-09", problems=["Uploads stall at the last part (unresolved)"], discoveries=["It is odd"]
    )
    world.night()
    assert "(bug, app, 2026-03-10, open): Uploads stall" in world.cli("tickets").stdout
    assert [row["state"] for row in world.json("tickets", "--all", "--project", "app")] == ["filed"]
    assert "There are: app." in world.cli("review", "--project", "ap", status=1).stderr
    assert world.cli("--version").stdout == f"learnings {version('learnings')}\n"


def test_prose_breaks_between_words_at_a_terminal_only(monkeypatch, capsys):
    line = "  " + "a-long/word " * 9
    monkeypatch.setenv("COLUMNS", "50")
    say_wrapped(line)
    assert capsys.readouterr().out == f"{line}\n"
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    say_wrapped(line)
    lines = capsys.readouterr().out.splitlines()
    assert [len(one.split()) for one in lines] == [4, 3, 2] and lines[1].startswith("    a-long")
    say_wrapped("To take up this work where it was left, run `claude --resume 1234`")
    assert capsys.readouterr().out.endswith("run\n  `claude --resume 1234`\n")
