"""A change is called merged, open or closed only on evidence, whichever way people merge."""

import pytest

from learnings_assets.pipeline.rollups.restate import restate

pytestmark = pytest.mark.second_tier
STATES = "select pull_request, state from changes order by title"


@pytest.mark.parametrize(
    ("message", "number"),
    [
        ("Merged PR 41: Add coupons", 41),
        ("Merge pull request 'Add coupons' (#5) from coupons into main", 5),
        ("Squashed commit of the following:\n\ncommit {made}", None),
    ],
)
def test_other_hosts_and_local_squashes(world, repo, message, number):
    script = repo.session("s1", "03-03 10:00", "coupons")
    made = repo.agent_commit(script, "Add coupons", "cart.py")
    script.save()
    if number == 5:
        repo.git("checkout", "-q", "main")
        repo.git("merge", "--no-ff", "-m", message, "coupons", when="03-06")
    else:
        repo.squash("coupons", message.format(made=made), "03-06")
    world.night()
    assert world.rows(STATES) == [(number, "merged")]


def test_a_fast_forward_lands_when_it_is_made_and_a_reset_takes_it_back(world, repo):
    repo.request("coupons", "03-03 10:00", 1, "Add coupons")
    repo.git("merge", "--ff-only", "coupons", when="03-08")
    world.night("03-09")
    assert world.rows("select state, landed_on::text from changes") == [("merged", "2026-03-08")]
    repo.git("reset", "--hard", "HEAD~")
    world.night("03-10")
    assert world.rows(STATES) == [(1, "open")]


def test_neither_a_cherry_pick_nor_a_common_line_merges_a_pull_request(world, repo):
    script = repo.session("s1", "03-08 10:00", "billing")
    typo = repo.agent_commit(script, "Mend a typo", "README.md")
    repo.edit(script, "cart.py", "from decimal import Decimal, ROUND_HALF_UP")
    repo.agent_commit(script, "Rewrite billing", "cart.py")
    repo.open_request(script, 4, "Rewrite billing")
    script.save()
    repo.git("checkout", "-q", "main")
    repo.git("cherry-pick", typo, when="03-08 14:00")
    repo.commit("Round tax", "cart.py", "03-08 15:00", "from decimal import Decimal, ROUND_HALF_UP")
    world.night()
    assert world.rows(STATES) == [(4, "open")]


@pytest.mark.parametrize(
    ("command", "state"),
    [("gh pr close 1", "closed"), ("gh pr close 1 && gh pr reopen 1", "open"), ("gh pr merge 1", "unknown")],
)
def test_what_a_session_did_to_a_pull_request(world, repo, command, state):
    repo.request("coupons", "03-08 10:00", 1, "Add coupons")
    repo.session("s2", "03-09 10:00").shell(command, "Done").save()
    world.night()
    assert world.rows(STATES) == [(1, state)]


def test_a_revert_can_be_reverted_and_reopens_what_it_had_done(world, repo):
    world.stated("notes", "03-02", repo.root, incomplete=["Paginate the invoice export"])
    script = repo.session("s1", "03-03 10:00")
    repo.agent_commit(script, "Paginate the invoice export", "export.py")
    script.save()
    seen = []
    for day in ("03-04", "03-05", "03-06"):
        world.night(day)
        seen += world.rows("select state, is_open from changes, items where kind = 'incomplete'")
        repo.git("revert", "--no-edit", "HEAD", when=f"{day} 15:00")
    assert seen[:2] == [("merged", False), ("closed", True)] and seen[2][0] == "merged"


def test_a_merge_that_comes_to_light_after_the_seal_is_late_data(world, repo):
    repo.request("coupons", "03-06 10:00", 1, "Add coupons")
    world.night("03-09 03:00")
    repo.squash("coupons", "Add coupons (#1)", "03-06 17:00")
    world.night("03-10")
    assert world.column("select period from rollups where is_late") == ["2026-W10"]
    restate(world.home(), None)
    assert "(#1, merged)" in (world.archive / "rollups/weekly/2026-W10.r2.md").read_text()
    assert world.rows("from rollups where is_late") == []


def test_work_in_a_sibling_worktree_counts_and_in_another_repository_does_not(world, repo):
    script, main = repo.session("s1", "03-08 10:00"), repo.root
    repo.git("worktree", "add", "-qb", "coupons", str(tree := main.parent / "app-coupons"))
    repo.root = tree
    repo.edit(script, 'a "b".py', "total = sum(line.cents for line in lines)")
    repo.root = main
    script.shell('cd ../lib && gh pr create --title "Fix lib"', "https://github.com/me/lib/pull/4").save()
    repo.commit(
        "Odd \x1e <b>text</b>", 'a "b".py', "03-08 11:00", "total = sum(line.cents for line in lines)"
    )
    world.night()
    assert (world.rows(STATES), world.column("select path from edits")) == ([(None, "merged")], ['a "b".py'])


def test_stacked_branches_keep_their_own_pull_requests(world, repo):
    script = repo.session("s1", "03-08 10:00", "core")
    for number, branch in ((1, "core"), (2, "plugins")):
        repo.git("checkout", "-qB", branch)
        repo.agent_commit(script, f"Add {branch}", f"{branch}.py")
        repo.open_request(script, number, f"Add {branch}")
    script.shell("gh pr view 1", "core is the base of plugins")
    repo.agent_commit(script, "Polish plugins", "plugins.py")
    script.save()
    world.night()
    query = "select pull_request from commits join changes using (change_id) order by subject"
    assert world.column(query) == [1, 2, 2]
