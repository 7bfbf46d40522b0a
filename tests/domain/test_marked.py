"""A summary in a code fence counts when it is the reply's answer."""

import pytest

from learnings_assets.domain.sessions.marked import _BLOCK, _is_an_example
from learnings_assets.domain.sessions.summary_text import BEGIN, END


@pytest.mark.parametrize(
    ("before", "after", "is_example"),
    [
        ("", "", False),
        ("Here is the summary in the requested format:", "", False),
        ("", "Let me know if you want changes.", False),
        ("Done. Here's the session summary, using your template:", "The branch is pushed.", False),
        ("Reworked the email template. " * 10 + "\n\n**Session summary:**", "", False),
        ("Here is the summary format:", "", True),
        ("Here is an example summary:", "Let me know if you want changes.", True),
        ("For example, here is a summary:", "", True),
        ("Here is the summary:", "That is only an example.", True),
        ("Here is the summary that the parser rejects:", "Its heading is wrong.", True),
        ("I added this fixture:", "Let me know if you want changes.", True),
        ("", "The hook looks for these markers.", True),
        ("", "Shall I write one?", True),
    ],
)
def test_a_fenced_summary(before, after, is_example):
    text = f"{before}\n\n```markdown\n{BEGIN}\n### Overview\nBuilt the export.\n{END}\n```\n{after}"
    assert _is_an_example(text, _BLOCK.search(text)) == is_example
