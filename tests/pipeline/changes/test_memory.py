"""What a session is told of its branch and its files, and what the checkout no longer bears out."""

import pytest

from learnings_assets.demo.script import marked_summary
from learnings_assets.services import curate
from tests.pipeline.test_memory import told

TRAP = "Rounding in cart.py must use `roundHalfEven`, or the ledger drifts"


@pytest.fixture
def cart(world, repo):
    """A session that left its work on the branch `cart`, with a pull request open."""
    script = repo.session("s1", "03-08", branch="cart")
    repo.edit(script, "cart.py", "def roundHalfEven(): ...")
    repo.agent_commit(script, "Round each line of the cart", "cart.py")
    repo.open_request(script, 7, "Round each line of the cart")
    left = {"incomplete": ["Migrate the stored totals"], "discoveries": [TRAP]}
    script.reply(marked_summary("Rounded the lines.", **left)).save()
    world.night("03-09")
    return repo


def edited(world, repo, path, session_id="next"):
    edit = {"tool_name": "Edit", "tool_input": {"file_path": f"{repo.root}/{path}"}}
    return told(world, "PreToolUse", session_id, repo.root, **edit)


def test_a_session_starts_where_its_branch_stopped(world, cart):
    world.stated("s2", "03-09 14:00", cart.root, incomplete=["Paint the shed"])
    world.night("03-10")
    cart.git("checkout", "-q", "cart")
    lines = told(world, cwd=cart.root).splitlines()
    assert lines[1] == "## Last sessions on cart" and lines[2].startswith("- Rounded the lines.")
    assert "PR #7, not merged yet" in lines[3] and "Migrate the stored totals" in lines[4]
    cart.git("checkout", "-q", "-b", "new")
    assert "Last sessions" not in told(world, cwd=cart.root)


def test_what_is_pinned_fits_whatever_the_limit(world, cart, monkeypatch):
    monkeypatch.setenv("LEARNINGS_START_CHARACTERS", "400")
    assert len(told(world, cwd=cart.root)) <= 400
    for number in range(9):
        curate.add_note(world.home(), f"Rule {number} " + "holds " * 30, "app", "", "user")
    assert told(world, cwd=cart.root).count("pinned,") == 9


def test_a_files_traps_come_before_its_first_edit_and_only_then(world, cart):
    assert [TRAP in edited(world, cart, path) for path in ("README.md", "cart.py", "cart.py")] == [
        False,
        True,
        False,
    ]
    assert edited(world, cart, "cart.py", "s1") == ""  # which found it


def test_a_prompt_brings_the_entries_that_match_it_and_a_routine_one_none(world, cart):
    def prompted(prompt):
        return told(world, "UserPromptSubmit", prompt, cart.root, prompt=prompt)

    assert TRAP in prompted("Why does the ledger drift after roundHalfEven?")
    assert not any(map(prompted, ["Yes, do the fallback", "commit and push", "run the tests", "ledger"]))


@pytest.mark.parametrize("fate", ["file", "name", "revert"])
def test_what_the_checkout_no_longer_bears_out_is_stale(world, cart, fate):
    landed = cart.squash("cart", "Round each line of the cart (#7)", "03-09 15:00")
    world.night("03-10")
    assert TRAP in edited(world, cart, "cart.py")
    if fate == "revert":
        cart.git("revert", "--no-edit", landed, when="03-11")
    else:
        (cart.root / "cart.py").write_text("def round(): ...")
        cart.git(*(["rm", "-qf"] if fate == "file" else ["add"]), "cart.py")
        cart.git("commit", "-qm", "Start anew", when="03-11")
    world.now = world.now.replace(day=12)
    assert "tale" in world.cli("run").stdout
    assert TRAP not in edited(world, cart, "cart.py", "later") + told(world, cwd=cart.root)
    assert world.json("search", "ledger drifts", "--kind", "discovery")[0]["retired"].startswith("stale")


def test_the_commands_that_work_are_told_with_the_prefix_that_they_needed(world):
    script = (
        world.script("s1", "03-09").prompt("Test").shell("pytest", "bash: pytest: command not found", 127)
    )
    script.shell("TZ=UTC uv run pytest -x --tb=short", "3 passed").shell(
        "TZ=UTC uv run pytest --markers", "slow"
    )
    script.shell("npm run check", "No fixes applied.").save()
    world.night()
    assert "check with `npm run check`" in told(world)
    assert (
        "test with `TZ=UTC uv run pytest -x --tb=short`" in told(world)
        and "`pytest`" not in told(world).split("Topics")[0]
    )
