"""What the offline analyst takes for a fix or a decision. The same rules are applied to stored items."""

import pytest

from learnings_assets.analysts.offline.fixes import trusted
from learnings_assets.analysts.offline.lasting import is_passing


@pytest.mark.parametrize(
    ("error", "fix", "is_kept"),
    [
        ("No module named 'yaml'", "Ran `pip install pyyaml`", True),
        ("pytest: command not found", "Ran it as `uv run pytest`", True),
        ("KeyError: 'total'", "The total was read before it was set", True),
        ("KeyError: 'total'", "Edited `cart.py`", False),
        ("open /cache: operation not permitted", "Ran `mkdir -p /tmp/scratch`", False),
        ("tool: command not found", "Ran `tool --version`", False),
    ],
)
def test_a_fix_is_the_stated_cause_or_the_invocation_that_worked(error, fix, is_kept):
    assert trusted(f"`pytest` failed with {error}", [("Fix", fix)]) == (("Fix", fix),) * is_kept


@pytest.mark.parametrize(
    ("text", "is_of_the_moment"),
    [
        ("Do you have the error message? → Yes, I can paste it", True),
        ("Proceed with the migration? → Yes", True),
        ("Never ask before a push tonight, I am away", True),
        ("Approved the plan: Commit the changes", True),
        ("Where should the tokens be kept? → In cookies", False),
        ("Let's switch to camelCase", False),
        ("From now on, never push today's work unreviewed", False),
    ],
)
def test_an_answer_or_permission_of_the_moment_is_no_decision(text, is_of_the_moment):
    assert is_passing(text) == is_of_the_moment
