"""GitHub through the real `gh`: moves, rate limits, and reading only what changed."""

import time
from datetime import timedelta
from types import SimpleNamespace

import pytest

from learnings_assets.domain.tickets.tracker import TrackerError
from learnings_assets.trackers.github import GitHub

pytestmark = pytest.mark.second_tier


@pytest.fixture
def tracker(hub, tmp_path):
    """Gives the tracker as a run does that starts a day after the last change."""

    def start():
        hub.now += timedelta(days=1)
        hub.requests.clear()
        return GitHub("github:me/app", tmp_path / "memory")

    return start


@pytest.fixture
def waits(monkeypatch):
    asked = []
    monkeypatch.setattr(
        "learnings_assets.trackers.gh.time", SimpleNamespace(sleep=asked.append, time=time.time)
    )
    return asked


def states(tracker):
    return {ticket.id: ticket.status for ticket in tracker().tickets()}


def test_only_what_changed_is_read_and_a_damaged_copy_is_replaced(hub, tracker, tmp_path):
    for number in range(7):
        hub.add(f"Issue {number}")
    assert len(states(tracker)) == 7
    hub.change(2, state="closed", closed_at=hub.stamp)
    hub.add("Ours, from a run that was killed", body="<!-- learnings: app-1 -->")
    found = tracker().tickets()
    assert (len(found), found[1].status, found[7].key, len(hub.requests)) == (8, "closed", "app-1", 1)

    (copy,) = (tmp_path / "memory").iterdir()
    copy.write_bytes(copy.read_bytes()[:50] + bytes(50))
    assert tracker().tickets() == found


@pytest.mark.parametrize("how", ["deleted", "transferred"])
def test_an_issue_that_has_left_is_found_out_and_gets_no_note(hub, tracker, how):
    hub.add("Ours", body="<!-- learnings: app-1 -->")
    for title in ("To be noted", "Of no concern", "Stays"):
        hub.add(title)
    states(tracker)
    hub.left = dict.fromkeys((1, 2, 3), how)
    run = tracker()
    noted, *others = run.tickets()
    assert (noted.id, len(others)) == ("#2", 2)
    with pytest.raises(TrackerError, match="#2 has left"):
        run.has_note(noted, "app-2")
    assert list(states(tracker)) == ["#3", "#4"]
    hub.now += timedelta(days=30)
    assert list(states(tracker)) == ["#4"]


def test_a_renamed_repository_is_read_and_written(hub, tracker):
    hub.add("Ours", body="<!-- learnings: app-1 -->", state="closed", closed_at=hub.stamp)
    hub.add("Theirs")
    states(tracker)
    hub.rename("us/shop")
    run = tracker()
    ours, _ = run.tickets()
    assert not run.has_note(ours, "app-2")
    run.reopen(ours)
    run.add_note(ours, "More", hub.now)
    run.create("app-3", "New", "Text", ["task"], hub.now)
    assert hub.comments[1] == [{"body": "More"}]
    assert [(t.status, "us/shop" in t.location) for t in tracker().tickets()] == [("open", True)] * 3


@pytest.mark.parametrize(
    ("status", "headers", "seconds"),
    [
        (403, {"Retry-After": "7"}, 7),
        (429, {"Retry-After": "Wed, 11 Mar 2026 00:00:09 GMT"}, 9),
        (403, {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "1773187220"}, 21),
        (429, {}, 60),
    ],
)
def test_a_rate_limit_is_waited_out_and_costs_no_label(hub, tracker, waits, status, headers, seconds):
    hub.refusal, hub.refusal_headers = lambda *_: None if waits else status, headers
    made = tracker().create("app-1", "New", "Text", ["task"], hub.now)
    assert (waits, made.labels, len(hub.issues)) == ([seconds], ("task",), 1)


def test_a_long_rate_limit_ends_the_requests_and_the_next_run_reads_on(hub, tracker, waits):
    for number in range(8):
        hub.add(f"Issue {number}")
    hub.refusal = lambda *_: 403 if len(hub.requests) > 2 else None
    hub.refusal_headers = {"Retry-After": "3600"}
    run = tracker()
    for _ in range(2):
        with pytest.raises(TrackerError, match="rate limit"):
            run.tickets()
    assert (waits, len(hub.requests)) == ([], 3)

    hub.refusal = lambda *_: None
    hub.change(1, state="closed", closed_at=hub.stamp)
    assert list(states(tracker).values()) == ["closed"] + ["open"] * 7
    assert len(hub.requests) == 3
