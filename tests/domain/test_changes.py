"""The rules that read commands, loose ends and reports."""

from datetime import UTC, date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from learnings_assets.analysts.offline.findings import report_in
from learnings_assets.analysts.offline.summarize import summarize
from learnings_assets.domain.changes.attribution import Look
from learnings_assets.domain.changes.followups import LaterCommits, LooseEnd
from learnings_assets.domain.changes.footprint import FootprintReader
from learnings_assets.domain.changes.history import Commit, History
from learnings_assets.domain.changes.marks import marks_of
from learnings_assets.domain.changes.steps import is_step
from learnings_assets.domain.sessions.events import Event
from learnings_assets.domain.sessions.turns import Turns
from learnings_assets.transcripts.agents.codex_tools import read_output, read_script
from learnings_assets.transcripts.condense import condense_output

PIECES = st.sampled_from(
    'git commit|-m|"Fix it"|--amend|gh pr create|gh pr view|gh pr|--title|12|#²|&&|cd /tmp|\n|\'|"|'
    "<<EOF|git push|"
    "HEAD:x|[main 1a2b3c4] Fix|https://github.com/a/b/pull/3|cmd:|\\u00|Script completed|Output:\n|"
    '{"chunk_id":|{"findings":[|{"title":1}|]}|Follow-up:|- |still needs'.split("|")
)
TEXTS = st.lists(PIECES | st.text(max_size=5), max_size=14).map(" ".join)


def reply(text):
    return Event("reply", "r", 0, "t", 1, text)


@pytest.mark.parametrize(
    "text",
    [
        "Push branch fix-login",
        "Commit the changes, push and open a PR",
        "Open a pull request against main",
        "Merge PR #12 once CI is green",
        "The fix has not been pushed yet",
        "PR #12 is still open",
        "Wait for CI to pass, then merge",
        "Changes are staged but not committed",
        "The coupon fix is committed locally but not pushed",
        "Commit and push (waiting for user confirmation)",
        "Open a PR for rate limiting",
        "Not pushed to `origin/next`: held for your review",
        "The new parser is not committed or pushed",
    ],
)
def test_steps(text):
    assert is_step(text)


@pytest.mark.parametrize(
    "text",
    [
        "Push notifications are missing on iOS",
        "Merge the two config loaders",
        "Commit hooks should run the linter",
        "Create a PR template",
        "Create a PR that removes the old endpoints",
        "Rotate the leaked key; it was never committed",
        "Merge utils/helpers into core/utils",
        "Run the load tests on staging",
        "Add the migration and push it",
        "The offsets are not committed after a rebalance",
        "The branch is not merged, because its tests fail on Windows",
    ],
)
def test_work_that_sounds_like_a_step(text):
    assert not is_step(text)


@pytest.mark.parametrize(
    ("said", "left"),
    [
        (
            "Done.\n\nStill open if you want them later: rate limiting, a dark theme and the CSV export.",
            ["Rate limiting", "A dark theme", "The CSV export"],
        ),
        (
            "Done.\n\nThe pool in `db.py` leaks a connection on every timeout. Want me to open an issue?",
            ["The pool in `db.py` leaks a connection on every timeout."],
        ),
        (
            "## Known follow-ups\n- `export.py` has the same fault in its pager.\n- Push and open a PR\n",
            ["`export.py` has the same fault in its pager."],
        ),
        ("Deferred: 5 (logged in `later.md`)\n\nThe follow-up commit fixes the pager in `export.py`.", []),
        ("## Out of scope (no action)\n- The generated files are rebuilt by the release job.", []),
    ],
)
def test_loose_ends_that_are_said_outright(said, left):
    assert [item.text for item in summarize(Turns([reply(said)])).items if item.is_loose_end] == left


def test_findings_in_markdown_and_json_that_was_cut():
    report = report_in(
        reply(
            "Review comments:\n- [P1] Lock the row before the update — db.py:4\n- [P3] Name the magic number"
        )
    )
    assert [(item.text, item.confidence > 0.5) for item in report.items] == [
        ("Lock the row before the update — db.py:4", True),
        ("Name the magic number", False),
    ]
    assert report_in(reply('{"findings": [{"title": "Lo')) == ("Gave its result as data.", [])


@pytest.mark.parametrize(
    ("said", "count"),
    [
        ("Found 2 issues:\n\n1. The sender swallows SMTP errors\n\n2. Tokens are logged in plain text", 2),
        ("## Critical Issues\n\n### 1. SQL injection in search\nThe query is concatenated.", 1),
        ("1. **Severity**: High\n   **Problem**: A coupon can be used twice.", 1),
        ('My result: {"issues": [{"title": "Prices are floats", "file": "p.py"}]}', 1),
        ("## Release notes\n- Major rewrite of the checkout page", 0),
        ('[{"title": "Dark mode", "label": "feature"}]', 0),
    ],
)
def test_forms_of_reports(said, count):
    assert len(report_in(reply(said)).items) == count


@pytest.mark.parametrize(
    ("left", "subject", "path", "is_done"),
    [
        ("Paginate the invoice export", "feat: paginate invoice exports", "export.py", True),
        ("Big exports run out of memory (#41)", "Stream rows, fixes #41", "export.py", True),
        ("Add tests for the invoice export", "Fix invoice export", "tests/test_cart.py", False),
        ("Move the orders table to Postgres", "Move the users table to Postgres", "orders.sql", False),
        ("Refactor payment.py", "Refactor mail templates", "payment.py", False),
        ("Fix the race in the cache", "Add a failing test for the cache race", "t.py", False),
        ("Upgrade to React 19", "Pin React to 18 until we can upgrade", "package.json", False),
    ],
)
def test_only_a_commit_that_says_just_that_closes_a_loose_end(left, subject, path, is_done):
    history = History([Commit("a" * 40, [], 900, 900, False, subject, "", [path])], ["a" * 40])
    end = LooseEnd("i", "s", "app", date(1970, 1, 1), 1, 2, "incomplete", left, (), False)
    _, found = LaterCommits(Look("app", history, set(), (), 999, UTC)).compare(end, ())
    assert bool(found and found.finding == "done") == is_done


def test_a_line_with_a_secret_gets_no_fingerprint():
    assert marks_of(["PGPASSWORD=hunter2hunter2 psql", "x = 1"]) == ()
    assert len(marks_of([f"total_{number} = price * quantity" for number in range(99)])) == 4


def test_the_report_of_a_commit_outlasts_its_hooks_output():
    noise = "a check has passed\n" * 900
    assert "\n[main 1a2b3c4] Fix it\n" in condense_output(f"{noise}[main 1a2b3c4] Fix it\n{noise}", False)


@given(TEXTS, TEXTS, st.booleans())
def test_any_command_output_and_reply_can_be_read(command, output, is_error):
    reader = FootprintReader("/code/app", ["/code/app"], UTC)
    call = Event("call", "c", 0, "t", 1, command, action="shell")
    reader.read([call, Event("result", "r", 1, "t", 2, output, ref="c", is_error=is_error)])
    assert all(commit.hash in output for commit in reader.footprint("s", "app", 1).commits)
    assert len(read_script(command).command) <= len(command) and len(read_output(output).text) <= len(output)
    assert '{"' not in report_in(reply(output)).overview[:2]
