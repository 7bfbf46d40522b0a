"""Which tracker a project has, what we write in it, and that a kill never gives a twin."""

import os
import re
import shutil
import signal
import subprocess

import pytest

from learnings_assets.domain.ledger import Filing
from learnings_assets.domain.tickets.tracker import Board, Existing
from learnings_assets.home.ledger import Ledger
from learnings_assets.pipeline.tickets.file_tickets import file_tickets
from learnings_assets.pipeline.tickets.filer import TicketFiler
from learnings_assets.services import review
from learnings_assets.trackers.github import GitHub
from learnings_assets.trackers.tk import TkFolder
from tests.world import Checkout, at, days_ago, git

STALL = "Uploads stall at the last part"
BUG = {"problems": [f"{STALL} (unresolved)"]}
HELD = "select state, reason from tickets"
TRAPS = [
    "--- drop this\n  status: closed\n  ---",
    "status: closed",
    "-x 'a' \"b\" $(touch pwned) `c` <b> @me 雪",
]


def test_a_ticket_can_be_acted_on_alone(world, checkout):
    world.stated("s1", "03-09", checkout.root, problems=[f"{STALL} (unresolved)\n  - Reproduce: Send 9 MB"])
    world.night()
    ((name, text),) = checkout.texts().items()
    parts = ["type: bug", "generated]", f"# {STALL}\n", "**Reproduce:** Send 9 MB", "Worked on s1."]
    parts += ["`claude --resume s1`", "s1.jsonl:2\n  > Uploads stall", f"learnings trace {name}"]
    assert [part for part in parts if part not in text] == []
    assert (checkout.tickets / f"{name}.md").stat().st_mode & 0o044
    assert world.files("tickets/*/*") == {} and "**Reproduce:**" in world.cli("show", name).stdout


def test_a_path_from_another_machine_is_never_used(world, checkout, monkeypatch):
    monkeypatch.setenv("LEARNINGS_HOST", "desk")
    monkeypatch.setenv("LEARNINGS_MACHINE", "laptop")
    world.stated("s1", "03-09", checkout.root, **BUG)
    world.night()
    shutil.rmtree(world.claude)
    shutil.rmtree(world.home_folder / "digests")
    monkeypatch.setenv("LEARNINGS_MACHINE", "desk")
    world.night()
    assert (checkout.texts(), len(world.files("tickets/app/*"))) == ({}, 1)


def test_a_path_that_another_repository_has_taken_over_is_not_used(world, checkout, monkeypatch):
    git(checkout.root, "remote", "add", "origin", "https://example.com/me/app")
    world.stated("s1", "03-09", checkout.root, **BUG)
    monkeypatch.setenv("LEARNINGS_TICKETS_PER_PROJECT_PER_DAY", "0")
    world.night()
    monkeypatch.delenv("LEARNINGS_TICKETS_PER_PROJECT_PER_DAY")
    git(checkout.root, "remote", "set-url", "origin", "https://example.com/them/other")
    world.night()
    assert (checkout.texts(), len(world.files("tickets/app/*"))) == ({}, 1)


@pytest.mark.parametrize("is_set", [True, False])
def test_a_missing_tracker_leaves_its_tickets_waiting_and_no_others(world, checkout, monkeypatch, is_set):
    if is_set:
        monkeypatch.setenv("LEARNINGS_TRACKERS", f'{{app = "{checkout.root}"}}')
    world.stated("s1", "03-08", checkout.root, incomplete=["Port the index"])
    world.night()
    away = checkout.tickets.rename(world.folder / "away")
    assert "could not be read" in str(world.night().warnings)

    world.stated("s2", "03-09", checkout.root, **BUG)
    world.stated("s3", "03-09", "/code/other", incomplete=["Rotate the keys"])
    (failure,) = world.night(may_fail=True).failures
    ((reason,),) = world.rows("select reason from tickets where state != 'filed'")
    assert str(checkout.tickets) in reason and reason in failure
    assert world.column("select status from tickets where state = 'filed'") == ["open", "open"]
    head = world.head()
    world.night(may_fail=True)
    assert world.head() == head

    away.rename(checkout.tickets)
    world.night()
    assert (len(checkout.texts()), world.files("tickets/app/*")) == (2, {})


def test_a_note_keeps_the_rest_of_a_persons_file_as_it_was(world, checkout):
    file = checkout.add("ap-1a2b", "Café menu")
    file.write_bytes(before := file.read_text().replace("\n", "\r\n").encode("utf-8-sig"))
    file.chmod(0o640)
    world.stated("s1", "03-09", checkout.root, incomplete=["Prices are left in ticket ap-1a2b"])
    world.night()
    after = file.read_bytes()
    assert after.startswith(before) and b"Prices are left" in after
    assert (b"\n" in after.replace(b"\r\n", b""), file.stat().st_mode & 0o777) == (False, 0o640)


def file_traps(world, checkout):
    checkout.add("ap-1a2b", "A person's")
    world.stated("s1", "03-09", checkout.root, incomplete=[*TRAPS, "--- status: closed, in ticket ap-1a2b"])
    world.night()


def test_no_text_can_be_taken_for_tks_frontmatter(world, checkout):
    file_traps(world, checkout)
    TkFolder(checkout.tickets).create("ap-0", "-\n---", "---\nstatus: closed\n", ["task"], world.now)
    for text in checkout.texts().values():
        assert re.findall(r"(?m)^(?:---$|status:.*)", text) == ["---", "status: open", "---"]
    assert len(checkout.texts()) == 5


@pytest.mark.second_tier
def test_the_real_tk_lists_shows_notes_and_closes_our_tickets(world, checkout):
    def tk(*arguments):
        return subprocess.check_output([program, *arguments], cwd=checkout.root, text=True)

    program = shutil.which("tk") or pytest.skip("tk is not on PATH")
    file_traps(world, checkout)
    for name, text in checkout.texts().items():
        title = re.search(r"(?m)^# (.*)", text)[1]
        assert re.search(rf"(?m)^{name} +\[open\] - {re.escape(title)}$", tk("ls"))
        assert title in tk("show", name)
        tk("add-note", name, "Looked at it")
        tk("close", name)
        assert checkout.texts()[name].startswith(text.replace("status: open", "status: closed", 1))
    world.now = days_ago(-1)
    world.night()
    assert set(world.column("select status from tickets")) == {"closed"}


@pytest.mark.second_tier
def test_github_gets_issues_comments_and_reopenings_and_nothing_private(world, hub):
    hub.add("Port the index", state="closed", closed_at=at("03-01").isoformat())
    hub.add("A pull request", pull_request={"url": "x"})
    hub.add("Choose storage")
    hub.add(STALL, state="closed", closed_at=at("03-01").isoformat(), state_reason="not_planned")
    left = [TRAPS[2], "Two tables are left in issue #1"]
    world.stated("s1", "03-09", tickets=["#3"], decisions=["Use S3 (auto)"], incomplete=left, **BUG)
    world.night()
    assert world.rows("select type, target, state from tickets order by target") == [
        ("reopen", "#1", "filed"),
        ("note", "#3", "filed"),
        ("note", "#4", "dismissed"),
        ("task", "#5", "filed"),
    ]
    assert [len(comments) for comments in hub.comments.values()] == [1, 0, 1, 0, 0]
    reopened, *_, new = hub.issues
    assert (reopened["state"], new["title"]) == ("open", TRAPS[2])
    assert [label["name"] for label in new["labels"]] == ["task", "learnings", "generated"]
    sent = str([new["body"], hub.comments])
    assert not any(private in sent for private in (str(world.folder), "--resume", "@me"))

    hub.change(5, state="closed", closed_at=at("03-10").isoformat(), state_reason="completed")
    world.night("03-11")
    assert world.rows("select status, location from tickets where type = 'task'") == [
        ("closed", new["html_url"])
    ]


@pytest.mark.second_tier
def test_a_failing_github_leaves_the_ticket_waiting_with_the_reason(world, hub, monkeypatch):
    def reason():
        assert world.night(may_fail=True).failures
        ((state, why),) = world.rows(HELD)
        assert state == "waiting"
        return why

    world.stated("s1", "03-09", **BUG)
    with monkeypatch.context() as patch:
        (world.folder / "git").symlink_to(shutil.which("git"))
        patch.setenv("PATH", str(world.folder))
        assert "gh program was not found" in reason()
        (world.folder / "gh").write_text("#!/bin/sh\nexit 4\n")
        (world.folder / "gh").chmod(0o755)
        assert "gh auth login" in reason()
    hub.refusal = lambda method, body: 410 if method == "POST" else None
    assert "HTTP 410" in reason()
    hub.refusal = lambda method, body: 403 if body and "labels" in body else None
    hub.after = lambda method: 502 if method == "POST" else None  # it is created all the same
    assert "HTTP 502" in reason()
    world.night()
    assert (world.rows(HELD), len(hub.issues)) == ([("filed", "")], 1)


class Killed(BaseException):
    pass


def kill_after(monkeypatch, steps):
    """After so many of the steps of filing: each ledger entry, look-up and change to a tracker."""

    def counted(function):
        def step(*arguments):
            nonlocal steps
            result = function(*arguments)
            steps -= function.__name__ != "record" or any(isinstance(entry, Filing) for entry in arguments[1])
            if not steps:
                raise Killed
            return result

        return step

    names = ("create", "add_note", "reopen")
    for owner, name in [
        (Ledger, "record"),
        (TicketFiler, "_look_up"),
        *((t, n) for t in (TkFolder, GitHub) for n in names),
    ]:
        monkeypatch.setattr(owner, name, counted(getattr(owner, name)))


@pytest.mark.second_tier
@pytest.mark.parametrize(
    "tracker", ["archive", "checkout", pytest.param("github", marks=pytest.mark.second_tier)]
)
def test_killed_after_each_step_there_is_one_ticket_and_one_reopening(world, request, monkeypatch, tracker):

    hub = request.getfixturevalue("hub") if tracker == "github" else None
    place = Checkout(world.folder / "app")
    if tracker == "archive":
        place.tickets = world.archive / "tickets/app"
    elif not hub:
        monkeypatch.setenv("LEARNINGS_TRACKERS", f'{{app = "{place.root}"}}')
    world.stated(
        "s1", "03-09", incomplete=[f"Two tables are left in ticket {'#1' if hub else 'ap-1a2b'}"], **BUG
    )
    with monkeypatch.context() as patch:
        patch.setattr("learnings_assets.pipeline.graph.file_tickets", lambda home: None)
        world.night()

    for steps in range(1, 10):  # four for the bug, and five for the reopening
        for entries in world.archive.glob("ledger/*/*/*-filings.jsonl"):
            entries.unlink()
        shutil.rmtree(place.tickets, ignore_errors=True)
        place.tickets.mkdir(parents=True)
        place.add("ap-1a2b", "Port the index", closed="03-01")
        if hub:
            hub.issues.clear()
            hub.add("Port the index", state="closed", closed_at=at("03-01").isoformat())
        with monkeypatch.context() as patch, pytest.raises(Killed):
            kill_after(patch, steps)
            file_tickets(world.home())
        file_tickets(world.home())
        written = str([hub.issues, hub.comments] if hub else place.texts())
        assert (written.count("Generated by learnings"), "closed\\n" in written, "'closed'" in written) == (
            2,
            False,
            False,
        )
        assert world.rows("select type, state from tickets order by 1") == [
            ("bug", "filed"),
            ("reopen", "filed"),
        ]


def test_a_ticket_that_was_closed_before_its_receipt_is_still_found(world, checkout, monkeypatch):
    world.stated("s1", "03-09", checkout.root, **BUG)
    with monkeypatch.context() as patch, pytest.raises(Killed):
        kill_after(patch, 3)
        world.night()
    (name,) = checkout.texts()
    checkout.close(name, "03-10 13:00")
    world.night("04-20")
    assert (world.rows("select state, status from tickets"), len(checkout.texts())) == (
        [("filed", "closed")],
        1,
    )


def test_a_tracker_that_changes_in_mid_filing_asks_a_person(world, checkout, monkeypatch):
    world.stated("s1", "03-09", checkout.root, **BUG)
    with monkeypatch.context() as patch, pytest.raises(Killed):
        kill_after(patch, 3)
        world.night()
    monkeypatch.setenv("LEARNINGS_TRACKERS", '{app = "archive"}')
    world.night()
    (candidate,) = review.inbox(world.home())
    assert "may already be in" in candidate["reason"] and world.files("tickets/*/*") == {}


@pytest.mark.second_tier
def test_a_real_kill_leaves_nothing_that_blocks_the_next_run(world, hub):
    world.stated("s1", days_ago(1), **BUG)
    run = subprocess.Popen(["learnings", "run"])
    hub.after = lambda method: os.kill(run.pid, signal.SIGKILL) if method == "POST" else None
    assert run.wait() == -signal.SIGKILL
    hub.after = lambda method: None
    (world.archive / ".git/index.lock").touch()
    assert "1 ticket filed" in world.cli("run").stdout
    assert (len(hub.issues), git(world.archive, "status", "--porcelain")) == (1, "")
    assert world.cli("run").stdout.startswith("Nothing new.")


def test_a_stale_git_lock_is_cleared_and_a_live_one_is_not(world, monkeypatch):
    monkeypatch.setattr("learnings_assets.archive.repository.PATIENCE_SECONDS", 0.1)
    world.night()
    locks = [world.archive / ".git" / name for name in ("index.lock", "HEAD.lock", "refs/heads/main.lock")]
    for lock in locks:
        lock.touch()
    live = subprocess.Popen(["git", "cat-file", "--batch"], cwd=world.archive, stdin=subprocess.PIPE)
    with live, world.home().writing():
        assert all(lock.exists() for lock in locks)
    world.stated("s1", "03-09", **BUG)
    world.night()
    assert git(world.archive, "status", "--porcelain") == ""


@pytest.mark.parametrize(
    ("text", "is_meant"),
    [
        ("Two tables are left (#2)", True),
        ("Finish #2", True),
        ("It is https://github.com/me/app/issues/2.", True),
        ("Wait for https://github.com/they/lib/issues/2", False),
        ("Attempt #2 failed", False),
        ("See #21", False),
    ],
)
def test_an_issue_is_known_by_its_number_or_link(text, is_meant):
    issue = Existing("#2", "Port the index", "open", "github:me/app", "https://github.com/me/app/issues/2")
    assert bool(Board("app", [issue]).mentioned(text)) == is_meant
