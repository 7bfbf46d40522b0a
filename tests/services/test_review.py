"""The inbox, and that a person's decisions hold."""

import os
import pty
import select
import subprocess
import termios

import pytest

from learnings_assets.services import review
from learnings_assets.services.setup import initialize, rebuild
from tests.model import verdicts
from tests.pipeline.test_secrets import KEY
from tests.world import World, days_ago, git

STATES = "select state from tickets order by title"


def decide(world, decision, words=""):
    ids = world.column(f"select ticket_id from tickets where title like '%{words}%'")
    review.decide(world.home(), ids, decision)
    review.carry_out(world.home())


@pytest.mark.second_tier
def test_a_script_lists_accepts_edits_and_dismisses(world, monkeypatch):
    monkeypatch.setenv("LEARNINGS_REVIEW_DAYS", "36500")  # the commands run by the real clock
    world.stated("s1", "01-09", problems=["Search feels slow"], discoveries=["The proxy drops idle sockets"])
    world.night()
    bug, task = sorted(world.json("review"), key=lambda row: row["type"])
    assert (task["title"], bug["evidence"][0]["quote"]) == (
        "CLAUDE.md: The proxy drops idle sockets",
        "Search feels slow",
    )
    assert "s1.jsonl:2\n    > Search feels slow" in world.cli("review").stdout

    assert "No ticket has" in world.cli("review", "dismiss", bug["ticket_id"], "nope", status=1).stderr
    assert len(review.inbox(world.home())) == 2
    world.cli(
        "review", "accept", task["ticket_id"][:-2], "--title", "Mind the proxy", "--text", f"Ping {KEY}"
    )
    world.cli("review", "dismiss", bug["ticket_id"])
    (text,) = world.files("tickets/app/*").values()
    assert b"# Mind the proxy\n" in text and b"```markdown\n- Ping [REDACTED]\n```" in text
    assert git(world.archive, "status", "--porcelain") == ""
    rebuild(world.home())
    assert world.rows("select state, decision from tickets order by type") == [
        ("dismissed", "dismiss"),
        ("filed", "accept"),
    ]
    assert world.column("select is_open from items where kind = 'problem'") == [False]


@pytest.mark.second_tier
def test_one_key_decides_at_a_terminal(world):
    for age, name in enumerate(("Accepted", "Edited", "Dismissed", "Skipped", "Unseen"), 1):
        world.stated(name, days_ago(age), problems=[f"{name} thing is slow"])
    world.now = days_ago(0)
    world.night()
    ours, theirs = pty.openpty()
    editor = "sed -i -e 1s/slow/sluggish/"
    run = subprocess.Popen(
        ["learnings", "review"],
        stdin=theirs,
        stdout=theirs,
        env=os.environ | {"VISUAL": editor},
        start_new_session=True,
    )
    shown = b""
    for number, key in enumerate("aedsq", 1):
        while shown.count(b"[q]uit") < number or termios.tcgetattr(theirs)[3] & termios.ICANON:
            shown += os.read(ours, 9999) if select.select([ours], [], [], 0.05)[0] else b""
            assert run.poll() is None, shown
        os.write(ours, key.encode())
    assert run.wait(60) == 0
    assert world.rows("select title, state from tickets order by title") == [
        ("Accepted thing is slow", "filed"),
        ("Dismissed thing is slow", "dismissed"),
        ("Edited thing is sluggish", "filed"),
        ("Skipped thing is slow", "review"),
        ("Unseen thing is slow", "review"),
    ]


@pytest.mark.second_tier
def test_a_dismissal_holds_for_ten_rewordings_and_not_for_the_opposite(world, model):
    def answer(asked):
        first, *others = asked.ids("pool", "k") + asked.ids("pool", "n")
        links = [(name, "repeats", first) for name in others if name not in asked.ids("never")]
        return verdicts(asked, worth=5 if asked.ids(prefix="k") else 2, links=links)

    model.answers["triage"] = answer
    world.stated("s0", "03-08", incomplete=["Use the pool for uploads"])
    world.night()
    decide(world, "dismiss")
    for number in range(10):
        world.stated(f"s{number + 1}", "03-09", incomplete=[f"Move uploads to the pool, way {number}"])
    world.stated("other", "03-09", incomplete=["Make uploads never use the pool"])
    world.night()
    assert world.rows(
        "select state, count(distinct session_id) from tickets join lineage using (ticket_id) "
        "group by 1 order by 1"
    ) == [("dismissed", 11), ("filed", 1)]

    decide(world, "accept", "pool, way")  # a person can think again
    assert len(world.files("tickets/*/*")) == 2


def test_a_setting_sends_everything_through_review(world, checkout, monkeypatch):
    monkeypatch.setenv("LEARNINGS_REVIEW_EVERYTHING", "true")
    before = checkout.add("ap-1a2b", "Choose storage").read_text()
    left = ["Add the retry button"]
    world.stated(
        "s1", "03-09", checkout.root, tickets=["ap-1a2b"], decisions=["Use S3 (auto)"], incomplete=left
    )
    world.night()
    assert (world.column(STATES), checkout.texts()) == (["review", "review"], {"ap-1a2b": before})
    decide(world, "accept", "S3")
    assert world.column(STATES) == ["review", "filed"]


def test_accepting_overrides_age_the_daily_limit_and_a_ticket_that_is_not_there(world, monkeypatch):
    monkeypatch.setenv("LEARNINGS_TICKETS_PER_PROJECT_PER_DAY", "0")
    world.stated("s1", "01-09", incomplete=["Port the index"])
    world.stated("s2", "03-09", incomplete=["Rotate the keys", "Finish ticket ENG-12"])
    world.night()
    assert (review.inbox(world.home()), len(review.inbox(world.home(), has_waiting=True))) == ([], 3)
    decide(world, "accept")
    assert world.rows("select distinct type, state from tickets") == [("task", "filed")]


def test_a_decision_on_another_machine_reaches_the_host(world):
    git(world.folder, "init", "-q", "--bare", "remote.git")
    initialize(world.home(), str(world.folder / "remote.git"), {"machine": "desk"})
    world.stated("s1", "03-09", problems=["Search feels slow"])
    world.night()
    laptop = World(world.folder / "laptop")
    initialize(laptop.home(), str(world.folder / "remote.git"), {"machine": "laptop"})
    decide(laptop, "accept")
    assert (laptop.column(STATES), laptop.files("tickets/*/*")) == (["waiting"], {})
    world.night()
    assert world.column(STATES) == ["filed"]
