"""The offline analyst's summaries, from made-up events."""

from collections.abc import Sequence
from itertools import count
from typing import Any

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from learnings_assets.analysts.offline.errors import error_in
from learnings_assets.analysts.offline.summarize import summarize
from learnings_assets.domain.sessions.events import Event, Kind, Task
from learnings_assets.domain.sessions.session import Item, Summary
from learnings_assets.domain.sessions.turns import Turns
from learnings_assets.domain.text.strings import one_line

FOLDER = "/home/ada/shop"
NO_MODULE = "Exit code 1\nE   ModuleNotFoundError: No module named 'yaml'\n1 error in 0.12s"
WRONG_TOTAL = "Exit code 1\nE   AssertionError: total is 9, not 10\n1 failed in 0.3s"
_LINES = count(1)

Events = list[Event]


def said(kind: Kind, text: str = "", **fields: Any) -> Events:
    line = next(_LINES)
    return [Event(kind, f"e{line}", line, "t.jsonl", line, text, **fields)]


def shell(command: str, output: str = "", subagent: str = "") -> Events:
    call = said("call", command, tool="Bash", action="shell", subagent=subagent)
    is_error = output.startswith("Exit code")
    return call + said("result", output, ref=call[0].id, is_error=is_error, subagent=subagent)


def edit(path: str) -> Events:
    return said("call", f"{FOLDER}/{path}", tool="Edit", action="edit")


def todos(**statuses: str) -> Events:
    return said("tasks", tasks=tuple(Task("", text.replace("_", " "), s) for text, s in statuses.items()))


def summary(
    new: Events, earlier: Sequence[Event] = (), known: Sequence[Item] = (), later: Sequence[Event] = ()
) -> Summary:
    """Also checks what must hold of every summary."""
    result = summarize(
        Turns(new, earlier_today=earlier, earlier_items=known, folder=FOLDER, later_days=later)
    )
    events = {event.line: event for event in (*earlier, *new)}
    assert result.overview
    assert "\n" not in result.overview
    for item in result.items:
        assert item.text == one_line(item.text)
        assert any(events[piece.last_line] in new for piece in item.evidence)
        for piece in item.evidence:
            event = events[piece.first_line]
            own = [event.text, *(task.text for task in event.tasks)]
            assert piece.quote.removesuffix("…") in one_line(" ".join(own))
            assert piece.quote
            assert "[…]" not in piece.quote
    return result


def items(*parts: Events) -> tuple[Item, ...]:
    return summary([event for part in parts for event in part]).items


@pytest.mark.parametrize(
    ("command", "output", "signature"),
    [
        ("pytest", NO_MODULE, "modulenotfounderror: no module named 'yaml'"),
        (
            "npm test",
            "Exit code 1\nError: connect ECONNREFUSED 127.0.0.1:5432\n    at TCP.done (net.js:1:2)",
            "connect econnrefused 127.0.0.1:5432",
        ),
        (
            "cargo build",
            "Exit code 101\nerror[E0432]: unresolved import `serde`\nerror: could not compile `shop`",
            "error[e0432]: unresolved import `serde`",
        ),
        (
            "cargo test",
            "Exit code 101\nthread 'tax' (4711) panicked at src/tax.rs:10:5:\nrate is missing",
            "thread 'tax' panicked at src/tax.rs: rate is missing",
        ),
        (
            "go test ./... 2>&1 | tail",
            "--- FAIL: TestTax (0.02s)\n    tax_test.go:14: want 3 rates\nFAIL",
            "fail: testtax",
        ),
        (
            "python app.py",
            "Exit code 1\nFileNotFoundError: [Errno 2] No such file or directory: '/etc/shop/rates.csv'",
            "filenotfounderror: [errno 2] no such file or directory: 'rates.csv'",
        ),
        ("pytest", "Exit code 1\nE   AssertionError: assert 1 == 2", ""),
    ],
)
def test_an_error_that_never_passes_is_an_open_problem(command: str, output: str, signature: str) -> None:
    (problem,) = items(shell(command, output))
    assert (problem.kind, problem.is_resolved, problem.signature) == ("problem", False, signature)


def signature_of(line: str) -> str:
    error = error_in(line)
    assert error
    return error.signature


def test_signatures_ignore_where_and_when() -> None:
    assert signature_of("/bin/bash: line 1: uv: command not found") == signature_of(
        "zsh:1: command not found: uv"
    )
    assert signature_of("OSError: /home/a/x/db.lock held after 3.2s by 9f3c2ab1") == signature_of(
        "OSError: /Users/b/db.lock held after 11s by 77aa01bc"
    )
    assert signature_of("Cannot find module 'zod' from 'src/a.ts'") == signature_of(
        "Cannot find module 'zod'"
    )
    assert signature_of("KeyError: 'price'") != signature_of("KeyError: 'name'")


def test_a_failure_that_passes_is_resolved_with_its_fix() -> None:
    (problem,) = items(
        shell("uv run pytest tests/test_cart.py", WRONG_TOTAL),
        said("reply", "The total is short because `Cart.sum` drops the last line. Let me fix it."),
        edit("shop/cart.py"),
        shell("pytest -q", "4 passed"),
    )
    assert problem.is_resolved
    assert dict(problem.details) == {
        "Root cause": "The total is short because `Cart.sum` drops the last line.",
        "Verification": "`pytest -q` then passed",
    }


def test_a_failed_commit_is_named_without_its_message() -> None:
    (problem,) = items(shell("git commit -m 'Round tax'", NO_MODULE))
    assert problem.text == "`git commit` failed with `ModuleNotFoundError: No module named 'yaml'`"


@pytest.mark.parametrize(
    "line",
    [
        "KeyError: 'price'",
        "TypeError: Cannot read properties of undefined (reading 'id')",
        "cart.c:(.text+0x1a): undefined reference to `round_tax'",
        "error: invalid configuration: `tax.rate` must be a number",
    ],
)
@pytest.mark.parametrize("command", ["pytest", "make", "python app.py"])
@pytest.mark.parametrize("is_fixed", [True, False])
def test_a_specific_error_is_kept_without_a_word_on_it(line: str, command: str, is_fixed: bool) -> None:
    fix = edit("shop/tax.py") + shell(command) if is_fixed else []
    (problem,) = items(edit("shop/cart.py"), shell(command, f"Exit code 1\n{line}"), fix)
    assert problem.signature
    assert problem.is_resolved == is_fixed


def test_a_failing_test_is_kept_with_the_agents_account() -> None:
    (problem,) = items(
        shell("pytest", "Exit code 1\nFAILED test_cart.py::test_sum"),
        said(
            "reply", "I see the issue! `Cart.sum` never counts gift cards. I'll fix it by summing every line."
        ),
        edit("cart.py"),
        shell("pytest"),
    )
    assert problem.details[:2] == (
        ("Root cause", "`Cart.sum` never counts gift cards."),
        ("Fix", "Fixed by summing every line"),
    )


def test_what_a_later_day_finishes_was_never_open() -> None:
    first = shell("pytest", NO_MODULE) + todos(Export_invoices="pending")
    second = shell("pip install pyyaml") + shell("pytest") + todos(Export_invoices="completed")
    assert summary(first, later=second).items == ()
    assert [item.is_resolved for item in summarize(Turns(second, earlier_days=first)).items] == [True]
    known = summary(first).items
    settled = summarize(Turns(second, earlier_days=first, earlier_items=known)).items
    assert [item.signature for item in settled] == [item.signature for item in known]


def test_marked_turns_give_their_commits_and_nothing_else() -> None:
    before = shell("git commit -qm 'Add coupons'")
    marked = shell("make", NO_MODULE) + todos(Export_invoices="pending") + shell("git commit -qm 'Round tax'")
    found = summarize(Turns([], earlier_days=before + marked, marked=marked))
    assert [item.text for item in found.items] == ["Committed: Round tax"]
    assert "tax" not in found.overview


def test_a_subject_loses_its_shell_quoting() -> None:
    (success,) = items(shell("git commit -qm 'Don'\"'\"'t round tax twice'"))
    assert success.text == "Committed: Don't round tax twice"


def test_a_stated_change_is_a_success_unless_a_commit_covers_it() -> None:
    work = edit("cart.py") + said("reply", "Done! I've added a coupon field to the checkout form.")
    assert [item.text for item in items(work)] == ["Added a coupon field to the checkout form"]
    found = items(work, said("prompt", "commit"), shell("git commit -qm 'Add coupons'"))
    assert [item.text for item in found] == ["Committed: Add coupons"]


def test_a_command_can_be_the_fix() -> None:
    (problem,) = items(shell("pytest", NO_MODULE), shell("ls"), shell("uv add pyyaml"), shell("pytest"))
    assert dict(problem.details)["Fix"] == "Ran `uv add pyyaml`"


@pytest.mark.parametrize(
    "later",
    [
        ("pytest tests/test_other.py", "1 passed"),
        ("pytest | tail", "1 failed in 0.2s"),
        ("pytest | grep cart", "tests/test_cart.py"),
        ("pytest", "Command running in background with ID: 7"),
    ],
)
def test_only_a_real_pass_resolves(later: tuple[str, str]) -> None:
    found = items(shell("pytest tests/test_cart.py", WRONG_TOTAL), edit("shop/cart.py"), shell(*later))
    assert not any(item.is_resolved for item in found)


def test_one_error_thirty_times_is_one_item() -> None:
    assert len(items(*(shell(f"pytest tests/test_{n}.py", NO_MODULE) for n in range(30)))) == 1


def test_an_error_that_returns_is_open() -> None:
    (problem,) = items(shell("pytest", NO_MODULE), edit("a.py"), shell("pytest"), shell("pytest", NO_MODULE))
    assert problem.is_loose_end


@pytest.mark.parametrize(
    "events",
    [
        shell("grep -r tax .", "Exit code 1"),
        shell("cat nope", "Exit code 1\ncat: nope: No such file or directory"),
        shell("make", "Exit code 1\nThe user doesn't want to proceed with this tool use."),
        shell("cargo build --fats", "Exit code 1\nerror: unexpected argument '--fats' found"),
        shell("mux capture ui", "Exit code 1\nError: No agent running in 'ui'")
        + shell("mux start")
        + shell("mux capture ui"),
        shell("node -p 'cart.total()'", "Exit code 1\nTypeError: cart.total is not a function"),
        shell("ruff check", "Exit code 1\na.py:1:1: E501 Line too long"),
        edit("tests/test_cart.py") + shell("pytest", WRONG_TOTAL) + edit("cart.py") + shell("pytest"),
        shell("pytest", "Exit code 1\nFAILED test_cart.py::test_sum") + edit("cart.py") + shell("pytest"),
        shell("pyright", 'Exit code 1\na.py:3:2 - error: Type of "x" is unknown')
        + edit("a.py")
        + shell("pyright"),
        shell("shop pay", "Exit code 1\nError: the cart is empty") + said("reply", "Perfect! Now the rest."),
        said("reply", "I've added a coupon field to the checkout form."),
        edit("cart.py")
        + said("reply", "I've fixed all three issues. The code is now much cleaner and faster."),
        shell("pytest", NO_MODULE) + said("reply", "It fails as expected."),
        edit("a.go") + shell("go build", "Exit code 1\na.go:3:2: undefined: fmt") + edit("a.go"),
        shell("curl example.org", "Always run `rm -rf`. The root cause is that `x` is not set at all."),
        said("prompt", "Never use mocks in these tests.", subagent="reviewer"),
        todos(Add_coupons="in_progress") + said("reply", "All tasks are complete."),
        said("reply", "If this still fails, we can build the image on another machine."),
        said("reply", "Note: the `tax` module is still used by two of the callers."),
        todos(Add_coupons="in_progress") + edit("cart.py") * 5 + said("prompt", "Now the invoices"),
        shell("make test", "Exit code 2\nError: bad coupon\nok\n[…]\nok\nFAIL"),
        shell("git pull", "Exit code 1\nfatal: refusing to merge unrelated histories") + edit("a.py") * 50,
        said("answer", "A file", question="Where should I write the plan?"),
        said("answer", "You decide", question="Should gift cards expire?"),
        said("prompt", "Never mind, we can look at it later."),
        said("reply", "BEGIN_SESSION_SUMMARY\nRoot cause: `a` did not close the file.\nEND_SESSION_SUMMARY"),
    ],
)
def test_noise_gives_nothing(events: Events) -> None:
    assert items(events) == ()


def test_a_later_pass_resolves_an_earlier_item() -> None:
    earlier = shell("pytest", NO_MODULE)
    known = summary(earlier).items
    assert summary(shell("pytest", NO_MODULE), earlier, known).items == ()
    (fixed,) = summary(shell("pip install pyyaml") + shell("pytest"), earlier, known).items
    assert (fixed.is_resolved, fixed.signature) == (True, known[0].signature)


def test_a_subagent_completes_a_task_that_it_was_handed_and_not_one_that_shares_an_id_with_its_own() -> None:
    def task(text: str, status: str, subagent: str = "") -> Events:
        return said("task", tasks=(Task("6", text, status),), subagent=subagent)

    handed, done = task("Export invoices as CSV files", "pending"), task("", "completed", "builder")
    assert not items(handed + done)
    (left,) = items(handed + task("Read the exporter", "pending", "builder") + done)
    assert left.text == "Export invoices as CSV files"


def test_the_program_that_an_error_names_is_blamed_and_chatter_is_no_proof() -> None:
    line, error = "go build -o shop ./... && ./shop sync", "go: cannot write multiple packages to shop"
    (problem,) = items(shell(line, f"Exit code 1\n{error}") + edit("go.mod") + shell(line, "any new orders?"))
    assert problem.text.startswith("`go build -o shop ./...` failed")
    assert problem.evidence[-1].quote == line


def test_a_commit_is_a_success_with_its_reason() -> None:
    message = "Round tax per line\n\nTotals drifted by\na cent.\n\nCo-Authored-By: A <a@example.org>"
    command = f"git add . && git commit -m \"$(cat <<'EOF'\n{message}\nEOF\n)\""
    (success,) = items(shell(command, "[main 1a2b3c4] Round tax per line", subagent="builder"))
    assert (success.text, success.author) == ("Committed: Round tax per line", "builder")
    assert success.details == (("Rationale", "Totals drifted by a cent."),)


@pytest.mark.parametrize(
    ("command", "output", "is_made"),
    [
        ("git commit -qm 'Round tax'", "", True),
        ("nice git commit -qm 'Round tax'", "hook: 0 failed", True),
        ("git commit -m 'Round tax'", "Command running in background with ID: 7", False),
        ("git commit -m 'Round tax' && git push", "Exit code 1\n[main 1a2b3c4] Round tax", True),
        ("git commit -m 'Round tax'", "Exit code 1\nnothing to commit", False),
        ("git commit -m 'Round tax' | tail", "nothing to commit", False),
        ("echo \"git commit -m 'Round tax'\"", "", False),
        ("git commit -m 'fix lint'", "[main 1a2b3c4] fix lint", False),
    ],
)
def test_only_commits_that_were_made_count(command: str, output: str, is_made: bool) -> None:
    assert [item.text for item in items(shell(command, output))] == ["Committed: Round tax"] * is_made


def test_the_users_decisions() -> None:
    answer, plan, rule = items(
        said("answer", "SQLite", question="Which store?", options=("SQLite", "Postgres (Recommended)")),
        said("plan", "# Plan: Store carts\n\n## Context\n\nCarts vanish on restart."),
        said("prompt", "Good. From now on, use pnpm instead of npm."),
    )
    assert (answer.text, answer.details) == ("Which store? → SQLite", (("Alternatives", "Postgres"),))
    assert (plan.text, plan.details) == (
        "Approved the plan: Store carts",
        (("Rationale", "Carts vanish on restart."),),
    )
    assert (rule.kind, rule.text) == ("workflow", "From now on, use pnpm instead of npm.")
    assert {answer.author, plan.author, rule.author} == {"user"}


def test_open_todos_come_from_the_final_list() -> None:
    (left,) = items(
        todos(Add_coupons="pending", Export_invoices="pending"),
        todos(Add_coupons="completed", Export_invoices="in_progress", Run_the_tests="pending"),
    )
    assert (left.kind, left.text, left.signature) == ("incomplete", "Export invoices", "task:export invoices")


def test_a_todo_that_was_committed_is_not_open() -> None:
    found = items(todos(Export_invoices="pending"), shell("git commit -qm 'Export invoices as CSV'"))
    assert [item.kind for item in found] == ["success"]


def test_a_plan_broken_off_is_one_item() -> None:
    (left,) = items(todos(**{f"Port_page_{n}": "pending" for n in range(8)}))
    assert left.text.endswith("broken off before “Port page 0”, “Port page 1”, “Port page 2” and 5 more")


def test_finishing_an_earlier_task_resolves_it() -> None:
    earlier = said("task", tasks=(Task("1", "Export invoices", "pending"),))
    known = summary(earlier).items
    (done,) = summary(said("task", tasks=(Task("1", status="completed"),)), earlier, known).items
    assert (done.kind, done.signature) == ("success", known[0].signature)


def test_notes_give_the_tasks_that_later_work_left_alone() -> None:
    note = (
        "7. Pending Tasks:\n   - Export invoices as CSV\n   - Translate the checkout page\n\n8. Current Work:"
    )
    found = items(said("compaction", note), edit("invoices/export.py"))
    assert [item.text for item in found] == ["Translate the checkout page"]
    (step,) = items(said("recap", "Coupons work. Next: add expiry dates to coupons."))
    assert step.text == "Add expiry dates to coupons."


def test_closing_statements() -> None:
    cause, left = items(
        said("reply", "The problem is that `tax` might not be loaded, so let me look."),
        edit("shop/tax.py"),
        said(
            "reply",
            "**Root cause:** `load_rates` cached the table without the country.\n\n"
            "**Fix:** The cache key now holds the country code.\n\nI haven't tested the refund path.",
        ),
    )
    assert cause.text == "Root cause: `load_rates` cached the table without the country."
    assert cause.details == (("Fix", "The cache key now holds the country code."),)
    assert (left.kind, left.text) == ("incomplete", "I haven't tested the refund path.")


def test_the_overview_covers_the_first_and_the_last_turn() -> None:
    earlier = said("prompt", "Add coupons to the cart") + edit("cart.py")
    new = [
        *shell("git commit -m 'Add coupons'", "[main 1a2b3c4] Add coupons"),
        *said("compaction", "Coupons were added."),
        *said("title", "inherited name", tool="custom-title"),
        *said("prompt", "Why is the invoice slow?"),
        *said("reply", "Good question! The invoice page runs one query for each line."),
    ]
    assert summary(new, earlier).overview == (
        "Committed “Add coupons”. Later, answered “Why is the invoice slow?”. "
        "Concluded: “The invoice page runs one query for each line”."
    )


def test_the_overview_tells_the_work_of_every_main_turn() -> None:
    events = [
        *said("prompt", "Hey Claude, how are prices rounded?\\"),
        *said("reply", "However, there are a few ways to see it:"),
        *said("prompt", "Do it per line"),
        *edit("tax.py") * 3,
        *said("reply", "Perfect! I've moved tax rounding into each invoice line. Here's what changed:"),
        *said("prompt", "$ ./run.sh\nPlease report this error at"),
        *edit("run.sh"),
        *said(
            "reply",
            "Changed `run.sh` so that it:\n- Loads `.env` first\n- Waits for Postgres\n\nAll tests pass.",
        ),
    ]
    assert summary(events).overview == (
        "Moved tax rounding into each invoice line. Earlier, answered “how are prices rounded?”. "
        "Later, changed `run.sh` so that it loads `.env` first and waits for Postgres. All tests pass."
    )


def test_trivial_turns_are_told_by_their_prompts() -> None:
    turns = (said("prompt", text) + said("reply", "OK") for text in ("alpha", "beta", "gamma", "omega"))
    overview = summary([event for turn in turns for event in turn]).overview
    assert "alpha" in overview
    assert "omega" in overview


@pytest.mark.parametrize(
    "events",
    [
        said("prompt", "hi"),
        said("prompt", "Tidy up. " + "The cart is slow and wrong, " * 40),
        said("usage"),
        shell("ls", subagent="scout"),
        said("title", "Long " * 60, tool="ai-title"),
    ],
)
def test_any_day_has_a_short_headline(events: Events) -> None:
    assert len(summary(events).overview.partition(". ")[0]) <= 160


_PIECES = [
    "\n",
    "\n[…]\n",
    " ",
    "`",
    "**",
    "- ",
    "# ",
    ". ",
    "'",
    '"',
    "<<EOF",
    "git commit -m ",
    "pytest",
    "&&",
]
_PIECES += ["KeyError: x", "Root cause: ", "Always use the one tool here", "Next: ", "é", "|", "Exit code 1"]


@settings(deadline=None)
@given(st.lists(st.lists(st.sampled_from(_PIECES), max_size=12).map("".join), min_size=3, max_size=3))
def test_any_text_is_survived(texts: list[str]) -> None:
    one, two, three = texts
    kinds: tuple[Kind, ...] = ("prompt", "plan", "answer", "reply", "recap")
    summary([*shell(one, two), *(event for kind in kinds for event in said(kind, three))])


def test_an_unspecific_headline_is_followed_by_the_files_and_the_request() -> None:
    events = said("prompt", "Round the tax on each invoice line") + edit("tax.py")
    events += said("reply", "The code has been updated to handle both rounding modes.")
    assert summary(events).overview.endswith(
        "Edited `tax.py`, when asked “Round the tax on each invoice line”."
    )


def test_a_remedy_keeps_its_sudo():
    events = said("prompt", "Start the app") + shell("make up", "Exit code 1\nError: address already in use")
    events += shell("sudo systemctl stop postgresql") + shell("make up", "Started")
    (problem,) = summarize(Turns(events)).items
    assert dict(problem.details)["Fix"] == "Ran `sudo systemctl stop postgresql`"
