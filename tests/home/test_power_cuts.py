"""Each kind of file in a home is damaged in each way. The next run ends like an undisturbed one."""

import os
import random
import shutil
from pathlib import Path

import pytest

from learnings_assets.archive.ledger import parse_ledger
from learnings_assets.defs.instance import open_instance
from learnings_assets.home.home import Home, open_home
from learnings_assets.pipeline.night import run_night
from learnings_assets.pipeline.published import publish
from learnings_assets.pipeline.transcripts import capture
from learnings_assets.services.catch_up import catch_up
from learnings_assets.services.doctor.data_checks import check_home
from learnings_assets.settings import save_settings
from tests.services.test_machines import BUG
from tests.services.test_review import decide
from tests.world import at, git

FACT = ["The staging proxy drops idle connections"]
HARMS = {
    "emptied": lambda content, cut: b"",
    "cut": lambda content, cut: content[:cut],
    "zeroed": lambda content, cut: content[:cut].ljust(len(content), b"\0"),
    "padded": lambda content, cut: content + bytes(300),
}
# Those of one row are damaged together, to save runs. Each is mended from another source.
KINDS = [
    ("digests/*.jsonl", "archive/.git/index", "archive/rollups/*/*", "learnings.duckdb", "*.txt"),
    ("archive/ledger/*/*/*", "archive/.git/refs/heads/main", "digests/index.sqlite", "memory/*/**/*"),
    ("archive/sessions/*/*", "archive/.git/HEAD", "archive/.git/config", "config.toml", "snapshot.duckdb"),
    (
        "archive/patterns/*",
        "archive/tickets/*/*",
        "archive/machines/*",
        "archive/.git/objects/??/*",
        "memory/*",
    ),
    ("archive/learnings.toml", "archive/.git?*", "archive/.git/logs/**/*", "dagster/**/[!.]*", "digests/*"),
]


def damage(world, patterns, harm, dice):
    files = sorted({file for name in patterns for file in world.home_folder.glob(name) if file.is_file()})
    assert files
    for file in files:
        content = file.read_bytes()
        cut = dice.randint(0, len(content) // 2)
        while cut and b"\n" in content[cut - 1 : cut + 1]:  # that cannot be told from a person's edit
            cut -= 1
        file.chmod(0o600)
        file.write_bytes(HARMS[harm](content, cut))


def next_run(world, has_dagster):
    """Returns the warnings, and all that a user can see afterwards."""
    opened = open_home(world.home_folder)
    home = Home(opened.paths, opened.settings, lambda: world.now, report=opened.report)
    if has_dagster:
        open_instance(home.paths, home.report).dispose()
    run_night(home)
    assert not home.report.failures
    git(world.archive, "fsck", "--no-dangling")
    memory = world.home_folder / "memory"
    tables = world.tables()
    # NULs after a ledger's last line stay there, and are named.
    assert all(fault[0].startswith("ledger/") for fault in tables.pop("faults"))
    return home.report.warnings, {
        "tables": tables,
        "archive": {
            name: content.replace(b"\0", b"").split()
            for name in git(world.archive, "ls-files").splitlines()
            for content in [(world.archive / name).read_bytes()]
        },
        "memory": {file: file.read_bytes() for file in memory.glob("*/**/[!.]*") if file.is_file()},
        "uncommitted": git(world.archive, "status", "--porcelain"),
        "remote": git(world.archive, "config", "remote.origin.url"),
        "unpushed": home.repository.unpushed_count,
    }


def compare(world, remote, monkeypatch, grid, has_dagster):
    monkeypatch.setattr("learnings_assets.embeddings.find_spec", lambda name: None)
    save_settings(world.home_folder / "config.toml", {"machine": "desk"})
    world.stated("s1", "03-08", "/code/a", discoveries=FACT, **BUG)
    world.stated("s2", "03-09", "/code/b", discoveries=FACT, problems=["Search feels slow"])
    world.night()
    decide(world, "dismiss", "Search")
    (home := world.home()).repository.connect(str(remote))
    publish(home)
    if has_dagster:
        open_instance(home.paths, home.report).dispose()
    world.stated("s3", "03-10 09:00", "/code/a", decisions=["Use S3 for exports (human)"])
    capture(world.home())  # so that a digest alone holds it
    kept = {folder: shutil.copytree(folder, f"{folder}.kept") for folder in (world.home_folder, remote)}
    warnings, expected = next_run(world, has_dagster)
    assert warnings == []
    dice = random.Random(os.environ.get("DAMAGE_SEED", "1"))
    for patterns, harm in grid:
        for folder, copy in kept.items():
            shutil.rmtree(folder)
            shutil.copytree(copy, folder)
        damage(world, patterns, harm, dice)
        _, found = next_run(world, has_dagster and "dagster" in str(patterns))
        for part in expected:
            assert found[part] == expected[part], (patterns, harm, part)


def test_a_sample_of_damage(world, remote, monkeypatch):
    compare(world, remote, monkeypatch, [(KINDS[0], "zeroed"), (KINDS[1], "emptied")], False)


@pytest.mark.second_tier
def test_each_kind_of_file_damaged_in_each_way(world, remote, monkeypatch):
    compare(world, remote, monkeypatch, [(patterns, harm) for patterns in KINDS for harm in HARMS], True)


@pytest.mark.parametrize("files", ["objects/??/*", "objects/pack/*.idx", "packed-refs"])
def test_git_is_mended_without_a_remote(world, files):
    world.chat("s1", "03-09")
    catch_up(home := world.home())
    held, is_packed = git(world.archive, "ls-tree", "-r", "HEAD"), "pack" in files
    if is_packed:
        git(world.archive, "gc", "--quiet")
    damage(world, [f"archive/.git/{files}"], "emptied", random.Random(1))
    if "objects" in files:
        assert next(check_home(home.paths, home.repository))[0] == "broken"
    publish(home := world.home())
    git(world.archive, "fsck", "--no-dangling")
    assert git(world.archive, "ls-tree", "-r", "HEAD") == held
    assert ["Commits were lost" in told for told in home.report.warnings if ".git" in told] == [not is_packed]


def test_a_ledger_that_shrinks_during_a_run_is_not_committed(world):
    world.chat("s1", "03-09")
    catch_up(home := world.home())
    head, (file,) = world.head(), world.archive.glob("ledger/*/*/*-namings.jsonl")
    with home.writing():
        file.unlink()
        publish(home)
    assert (world.head(), file.exists(), file.name in home.report.warnings[-1]) == (head, True, True)


def test_nuls_cost_only_the_lines_that_they_cover():
    line = '{"entry":"tombstone","session_id":"s"}'
    entries, damaged = parse_ledger(f"{line}\n{line[:9]}\0\0\0{line}\n{line}\n")
    assert ([number for number, _ in entries], damaged) == ([1, 2, 3], [2])


@pytest.mark.parametrize("harm", ["emptied", "all NULs", "one line"])
def test_damage_to_uncommitted_calls_frees_no_budget(world, model, harm):
    world.chat("s1", "03-09")
    catch_up(world.home())
    (file,) = world.archive.glob("ledger/*/*/*-calls.jsonl")
    spent, content = world.column("select sum(cost_usd) from calls")[0], file.read_bytes()
    shutil.rmtree(world.archive / ".git")
    left = {"emptied": b"", "all NULs": bytes(len(content)), "one line": b"\0\0" + content[2:]}
    file.write_bytes(left[harm])
    world.chat("s2", "03-09")
    catch_up(home := world.home())
    assert world.column("select sum(cost_usd) from calls")[0] > spent > 0
    assert (len(world.rows("from sessions")), bool(home.report.delays)) == (
        (2, False) if harm == "one line" else (1, True)
    )


def test_a_damaged_reply_is_named_and_not_used(world):
    replies = (home := world.home()).model.replies
    for harm in HARMS:
        replies.put("s1", "key", HARMS[harm](b'{"a": 1}', 4))
        assert replies.get("s1", "key") == (b'{"a": 1}' if harm == "padded" else None)
    assert len(home.report.warnings) == 3


def test_what_was_paid_for_or_decided_is_synced_and_offline_files_are_not(world, monkeypatch, request):
    synced = set()
    monkeypatch.setattr("learnings_assets.files.sync", synced.add)

    def folders():
        return {
            Path(path).relative_to(world.home_folder).parts[:2] for path in synced if path != world.folder
        }

    world.stated("s1", "03-09", **BUG)
    world.night()
    assert {("archive", "tickets"), ("archive", "ledger")} <= folders()
    assert not {("archive", "sessions"), ("archive", "rollups")} & folders()
    request.getfixturevalue("model")
    world.now = at("03-11")
    world.chat("s2", "03-10")
    catch_up(world.home())
    assert {("archive", "sessions"), ("replies",)} <= folders()
