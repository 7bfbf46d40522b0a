"""Sessions are tied to their commits and pull requests, and followed to the default branch."""

import os
import shutil

import pytest

from learnings_assets.demo.script import CodexScript
from learnings_assets.services.catch_up import catch_up
from learnings_assets.services.setup import rebuild
from tests.world import World, at, git

CHANGES = "select title, branch, pull_request, state from changes order by title"
COMMITS = "select subject, landed_hash, link from commits order by subject"


def test_commits_are_followed_through_a_merge_a_rebase_and_a_squash(world, repo):
    merged = repo.request("coupons", "03-03 10:00", 1, "Add coupons")
    repo.merge("coupons", 1, "Add coupons to the cart", "03-03 15:00")
    script = repo.session("tax", "03-04 10:00", "tax")
    repo.agent_commit(script, "Round tax by line", "tax.py", "-q")
    script.reply("Done.").save()
    script = repo.session("mail", "03-05 10:00", "main")
    repo.git("checkout", "-qb", "mail")
    script.shell("git switch -c mail", "Switched to a new branch 'mail'")
    repo.agent_commit(script, "Send receipts", "mail.py")
    repo.agent_commit(script, "fix lint", "mail.py")
    repo.open_request(script, 3, "Send receipts")
    script.reply("Done.").save()
    squash = repo.squash("mail", "Mail a receipt (#3)", "03-06 09:00")
    repo.git("cherry-pick", "tax", when="03-07 09:00")
    rebased = repo.head
    world.night()

    assert world.rows(CHANGES) == [
        ("Add coupons to the cart", "coupons", 1, "merged"),
        ("Mail a receipt", "mail", 3, "merged"),
        ("Round tax by line", "tax", None, "merged"),
    ]
    assert world.rows(COMMITS) == [
        ("Add coupons", merged, "hash"),
        ("Round tax by line", rebased, "subject"),
        ("Send receipts", squash, "squash"),
        ("fix lint", squash, "squash"),
    ]
    assert world.column("select path from edits order by day") == ["cart.py", "tax.py", "mail.py"]

    tables, head = world.tables(), world.head()
    shutil.rmtree(repo.root)
    world.night()
    rebuild(world.home())
    assert (world.tables(), world.head()) == (tables, head)


def test_a_persons_commit_is_linked_by_its_lines_and_not_by_its_files(world, repo):
    script = repo.session("s1", "03-08 10:00")
    repo.edit(script, "cart.py", "total = sum(line.cents for line in lines)").reply("Changed it.").save()
    repo.git("stash", "-u")
    repo.commit("Something else in the cart", "cart.py", "03-08 11:00")
    landed = repo.commit(
        "Count in cents (#7)", "cart.py", "03-08 12:00", "total = sum( line.cents for line in lines )"
    )
    world.night()
    assert world.rows(COMMITS) == [("Count in cents (#7)", landed, "lines")]
    assert world.rows("select pull_request, state from changes") == [(None, "merged")]
    assert "line.cents" not in "".join(file.read_text() for file in world.home_folder.glob("digests/*.jsonl"))


def test_each_commit_that_first_adds_a_line_is_linked_and_none_that_moves_one(world, repo):
    lines = ["total = sum(line.cents for line in lines)", "discount = min(total, coupon.cents)"]
    script = repo.session("s1", "03-08 10:00")
    for line in [*lines, "raise NotImplementedError('later')"]:
        repo.edit(script, "cart.py", line)
    script.reply("Changed it.").save()
    repo.git("stash", "-u")
    first = repo.commit("Count in cents", "cart.py", "03-08 11:00", lines[0])
    second = repo.commit("Cap the discount", "cart.py", "03-08 12:00", lines[1])
    (repo.root / "cart.py").write_text("")
    repo.commit("Indent", "cart.py", "03-08 13:00", "\n".join(f"    {line}" for line in lines))
    repo.commit("Stub out tax", "cart.py", "03-09 20:00", "raise NotImplementedError('later')")
    world.night()
    assert sorted(world.column("select landed_hash from commits")) == sorted([first, second])


def test_a_change_is_open_then_merged_then_released_then_reverted(world, repo):
    repo.request("coupons", "03-06 10:00", 1, "Add coupons")
    facts = "select state, release, reverted_by from changes"
    world.night("03-07")
    assert world.rows(facts) == [("open", None, None)]
    repo.squash("coupons", "Add coupons (#1)", "03-07 15:00")
    repo.git("tag", "-a", "v1.2.0", "-m", "Release")
    repo.git("tag", "backup")
    world.night("03-08")
    assert world.rows(facts) == [("merged", "v1.2.0", None)]
    assert world.column("select tag from releases") == ["v1.2.0"]
    repo.git("revert", "--no-edit", "HEAD", when="03-08 15:00")
    world.night("03-09")
    assert world.rows(facts) == [("closed", "v1.2.0", repo.head)]


@pytest.mark.parametrize("fault", ["missing", "shallow", "stale", "deleted branch"])
def test_what_a_checkout_cannot_show_is_unknown(world, repo, remote, fault):
    repo.request("coupons", "03-02 10:00", 1, "Add coupons")
    if fault == "missing":
        shutil.rmtree(repo.root)
    elif fault == "shallow":
        repo.squash("coupons", "Add coupons (#1)", "03-03 10:00")
        repo.commit("Later work", "other.py", "03-09 10:00")
        shutil.move(repo.root, world.folder / "whole")
        git(world.folder, "clone", "-q", "--depth=1", f"file://{world.folder}/whole", repo.root)
    elif fault == "stale":
        repo.git("remote", "add", "origin", str(remote))
        repo.git("push", "-q", "origin", "main", "coupons")
        os.utime(repo.root / ".git/logs/refs/remotes/origin/main", (at("03-02").timestamp(),) * 2)
    else:
        repo.git("branch", "-qD", "coupons")
    world.night()
    assert world.rows(CHANGES) == [("Add coupons", "coupons", 1, "unknown")]


def test_false_commits_are_not_linked(world, repo):
    script = repo.session("s1", "03-08 10:00")
    script.shell('git commit -m "Rejected by the hook"', "pre-commit: lint failed", 1)
    script.shell('cd /code/other && git commit -m "Work elsewhere"', "[main 1a2b3c4] Work elsewhere")
    script.shell('echo git commit -m "Only an example"')
    repo.agent_commit(script, "First wording", "cart.py")
    landed = repo.agent_commit(script, "Fix rounding (#12)", "cart.py", "--amend")
    script.reply("Done.").save()
    script.fork("fork").prompt("And now?").reply("Nothing.").save()
    world.night()
    assert world.rows(COMMITS) == [("Fix rounding (#12)", landed, "hash")]
    assert world.rows("select pull_request, issues from changes") == [(None, [12])]


def test_a_pull_request_that_the_session_only_looked_at_takes_its_commits(world, repo):
    script = repo.session("s1", "03-08 10:00", "theirs").shell("gh pr checks 41", "lint fail")
    repo.agent_commit(script, "Satisfy the linter", "cart.py")
    script.reply("Pushed.").save()
    landed = repo.squash("theirs", "Add gift cards (#41)", "03-08 15:00")
    world.night()
    assert world.rows(CHANGES) == [("Add gift cards", "theirs", 41, "merged")]
    assert world.rows(COMMITS) == [("Satisfy the linter", landed, "squash")]


def test_one_branch_can_have_one_pull_request_after_another(world, repo):
    for number, day in ((1, "03-03"), (2, "03-05")):
        script = repo.session(f"s{number}", f"{day} 10:00", "dev")
        repo.agent_commit(script, f"Part {number}", "cart.py")
        repo.open_request(script, number, f"Part {number}")
        script.reply("Done.").save()
        if number == 1:
            repo.merge("dev", 1, "Part 1", "03-04 10:00")
    world.night()
    assert world.rows(CHANGES) == [("Part 1", "dev", 1, "merged"), ("Part 2", "dev", 2, "open")]


def test_a_commit_in_a_script_of_codex_is_found_after_its_polls(world, repo):
    script = CodexScript(world.folder / "codex", "c1", str(repo.root), at("03-08 10:00")).prompt("Go")
    patch = r"*** Begin Patch\n*** Update File: cart.py\n@@\n+x = 1\n*** End Patch"
    script.tool("exec", f'await tools.apply_patch("{patch}");', "Script completed\nOutput:\n{}")
    landed = repo.commit('Say "hello"', "cart.py", "03-08 11:00")
    source = r"""const r = await tools.exec_command({"cmd":"git commit -m 'Say \"hello\"'"}); text(r)"""
    script.tool("exec", source, 'Script completed\nOutput:\n{"chunk_id":"a","session_id":7,"output":""}')
    script.tool("exec", "await tools.write_stdin({session_id:7})", "Script running with cell ID 3\nOutput:\n")
    script.tool("wait", {"cell_id": "3"}, f'Script completed\nOutput:\n[main {landed[:7]}] Say "hello"')
    script.reply("Done.").save()
    world.night()
    assert world.rows(COMMITS) == [('Say "hello"', landed, "hash")]
    assert world.rows("select edits.path, tool_call_count from edits, sessions") == [("cart.py", 4)]


def test_the_checkout_is_only_read(world, repo):
    repo.request("coupons", "03-08 10:00", 1, "Add coupons")
    repo.edit(repo.session("s2", "03-09 10:00"), "README.md", "a long line that nobody commits").save()
    repo.git("config", "diff.external", f"touch {repo.root}/ran")
    repo.commit("Another line", "README.md", "03-09 11:00")

    def files():
        return {path: path.stat().st_mtime_ns for path in repo.root.rglob("*")}

    before = files()
    world.night()
    assert files() == before and world.column("select count(*) from commits") == [2]


def test_archived_sessions_get_their_changes_from_the_digests_without_a_call(world, repo, model):
    repo.request("coupons", "03-03 10:00", 1, "Add coupons")
    world.night()
    for file in world.archive.glob("ledger/*/*/*"):
        if "footprints" in file.name or "attributions" in file.name:
            file.unlink()
    shutil.rmtree(world.claude)
    repo.squash("coupons", "Add coupons (#1)", "03-04 10:00")
    asked = len(model.asked)
    world.night()
    assert (world.rows(CHANGES), len(model.asked)) == ([("Add coupons", "coupons", 1, "merged")], asked)
    assert "Add coupons (#1, merged)" in (world.archive / "rollups/monthly/2026-03.md").read_text()


def test_github_is_asked_only_where_it_is_configured(world, repo, hub, monkeypatch):
    repo.request("coupons", "03-08 10:00", 1, "Add coupons")
    times = {"created_at": "2026-03-08T10:05:00Z", "closed_at": "2026-03-09T10:00:00Z"}
    hub.pulls.append({"number": 1, "title": "Coupons", "head": {"ref": "coupons"}, **times})
    with monkeypatch.context() as patch:
        patch.delenv("LEARNINGS_TRACKERS")
        world.night()
    assert world.rows(CHANGES) == [("Add coupons", "coupons", 1, "open")]
    world.night()
    assert world.rows(CHANGES) == [("Coupons", "coupons", 1, "closed")]


@pytest.mark.second_tier
def test_any_machine_with_a_checkout_sees_a_change_land_and_none_takes_that_back(world, repo, remote):
    host = World(world.folder / "host")
    as_host = {"LEARNINGS_HOME": str(host.home_folder), "CLAUDE_CONFIG_DIR": str(host.claude)}
    host.cli("init", "--remote", remote, "--machine", "host", **as_host)
    world.cli("init", "--remote", remote, "--machine", "laptop")
    repo.request("coupons", "03-08 10:00", 1, "Add coupons")
    catch_up(world.home())
    host.cli("run", **as_host)
    assert host.rows(CHANGES) == world.rows(CHANGES) == [("Add coupons", "coupons", 1, "open")]

    shutil.copytree(repo.root, clone := world.folder / "clone")
    repo.root = clone
    repo.squash("coupons", "Add coupons (#1)", "03-09 10:00")
    host.cli("run", LEARNINGS_CHECKOUTS=f'{{app = "{clone}"}}', **as_host)
    head = host.head()
    catch_up(world.home())
    assert world.rows(CHANGES) == [("Add coupons", "coupons", 1, "merged")] and world.head() == head


@pytest.mark.second_tier
def test_forgetting_a_session_takes_its_commits_and_titles(world, repo):
    repo.request("coupons", "03-03 10:00", 1, "Add zebrafish", "zebrafish.py")
    script = repo.session("later", "03-05 10:00", "coupons")
    repo.agent_commit(script, "Polish the cart", "cart.py")
    script.reply("Done.").save()
    world.night()
    world.cli("forget", "coupons", "--yes")
    world.night()
    assert [path for path, text in world.files("[!.]*/**/*.*").items() if b"zebrafish" in text] == []
    assert world.column("select subject from commits") == ["Polish the cart"]
