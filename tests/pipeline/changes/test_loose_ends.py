"""Loose ends are compared with what has landed since, and scripted sessions leave only findings."""

import json

import pytest

from learnings_assets.services.catch_up import catch_up
from learnings_assets.services.review import decide
from tests.model import verdicts
from tests.world import at

TICKETS = "select title, state, reason from tickets order by title"
REVIEW = (
    "You review each commit of this repository for faults. Read the diff, try what you doubt, and answer "
    "in JSON. Never use tabs in this project. The commit is {}."
)


def test_what_is_plainly_done_is_closed_and_what_is_doubtful_goes_to_review(world, repo):
    left = [
        "Add a licence file",
        "Add retries with backoff to the uploader",
        "Add the verbose flag",
        "Paginate the invoice export",
        "Push the branch and open a PR",
    ]
    repo.commit("Paginate the invoice export", "export.py", "03-02 10:00")
    world.stated("s1", "03-08 10:00", repo.root, incomplete=left)
    licence = repo.commit("Add the MIT license", "LICENSE", "03-09 10:00")
    retries = repo.commit("Add retries with backoff to the downloader", "down.py", "03-09 11:00")
    repo.commit("Remove the verbose flag", "cli.py", "03-09 12:00")
    report = world.night()

    found = dict(world.rows("select text, (is_open, finding) from items"))
    assert [found[text] for text in left] == [
        (False, "done"),
        (True, "doubtful"),
        (True, "doubtful"),
        (True, None),
        (False, "step"),
    ]
    assert [row[:2] for row in world.rows(TICKETS)] == [
        (left[1], "review"),
        (left[2], "review"),
        (left[3], "filed"),
    ]
    assert f"commit {retries[:8]} may have done it" in world.rows(TICKETS)[0][2]
    assert f"Done in {licence[:8]} (app): Add a licence file" in report.highlights
    told = (world.archive / "rollups/weekly/2026-W10.md").read_text().partition("Open Items")[2]
    assert "Paginate" in told and "licence" not in told and "Push" not in told


def test_a_filed_ticket_that_a_person_did_gets_one_note_and_its_trace_ends_at_the_commit(world, repo):
    world.stated("s1", "03-07 10:00", repo.root, incomplete=["Paginate the invoice export"])
    world.night("03-08")
    landed = repo.commit("feat: paginate invoice exports", "export.py", "03-09 10:00")
    world.night("03-10")
    world.night("03-10")
    (ticket,) = world.archive.glob("tickets/app/*.md")
    assert ticket.read_text().count(f"probably be closed:** commit {landed[:12]}") == 1
    assert "status: open" in ticket.read_text()
    assert f"settled by commit {landed}: feat: paginate" in world.cli("trace", ticket.stem).stdout


def test_claude_sees_later_commits_once_and_closes_in_any_words(world, repo, model):
    def judge(asked):
        if commits := asked.ids("Stream rows", "c"):
            settled = [
                {"item": asked.ids("out of memory", "[nk]")[0], "commit": commits[0], "is_certain": True}
            ]
            return verdicts(asked) | {"settled": settled}
        return None

    model.answers["triage"] = judge
    world.script("s1", "03-07 10:00", repo.root).prompt("Go").reply(
        "TODO Big exports run out of memory"
    ).save()
    repo.commit("Tidy the footer", "footer.html", "03-07 15:00")
    repo.git("tag", "v2.0")
    world.night("03-08")
    world.night("03-09 09:00")
    landed = repo.commit("Stream rows", "export.py", "03-09 10:00")
    world.night("03-10")
    world.night("03-10")
    first, second = (asked.prompt for asked in model.asked if asked.judgement == "triage")
    assert "Tidy the footer (release v2.0) | Files: footer.html" in first and "export.py" in second
    assert world.rows("select is_open, finding_commit from items") == [(False, landed)]
    assert world.column("select type from tickets where state = 'filed' order by type") == ["note", "task"]


def test_a_catch_up_looks_at_the_checkout_before_a_session_is_told(world, repo):
    left = ["Add a licence file", "Paginate the invoice export"]
    world.stated("s1", "03-09 10:00", repo.root, incomplete=left)
    repo.commit("Add the MIT license", "LICENSE", "03-09 12:00")
    catch_up(world.home())
    told = world.hook("SessionStart", cwd=str(repo.root), session_id="next", source="startup", waits=False)
    assert "Paginate" in told and "licence" not in told


def test_a_session_that_goes_on_after_a_catch_up_leaves_nothing_open(world):
    script = world.script("s1", "03-10 09:00").prompt("Add coupons").edit("cart.py")
    script.reply("Added them.\n\nThe `coupons` table still needs its migration.").save()
    catch_up(world.home())
    assert world.column("select count(*) from items where is_open") == [1]
    script.jump(at("03-10 11:58")).prompt("Go on").todos({"Add an index on the code": "pending"}).save()
    catch_up(world.home())
    assert world.rows("select is_ongoing, (select count(*) from items where is_open) from sessions") == [
        (True, 1)
    ]
    script.edit("0002.sql").todos({"Add an index on the code": "completed"}).reply("Finished.").save()
    world.night("03-10 13:00")
    assert world.rows("from items where is_open") == []


def test_a_landing_ends_its_sessions_to_dos_but_not_what_the_agent_says_it_left(world, repo):
    script = repo.session("s1", "03-08 10:00")
    repo.agent_commit(script, "Mend a typo", "README.md")
    script.todos({"Reword the greeting": "pending"})
    script.reply("Mended.\n\nFollow-up: encrypt the tokens that `vault.py` stores.").save()
    world.night()
    assert world.rows("select text[:7], finding from items where kind = 'incomplete'") == [
        ("Reword ", "done"),
        ("Encrypt", None),
    ]


def test_a_stale_candidate_leaves_the_inbox_visibly_and_can_still_be_accepted(world):
    world.script("s1", "02-01").prompt("Go").reply("Follow-up: give `export.py` a page size setting.").save()
    world.night("02-02")
    assert world.column("select state from tickets") == ["review"]
    assert [world.night("03-10").tally["stale candidates"] for _ in range(2)] == [1, 0]
    ((ticket_id, state, reason),) = world.rows("select ticket_id, state, reason from tickets")
    assert state == "dismissed" and "stale" in reason
    decide(world.home(), [ticket_id], "accept")
    world.night()
    assert world.column("select state from tickets") == ["filed"]


def review(world, repo, name, when, commit, findings=()):
    script = world.script(name, when, repo.root).prompt(REVIEW.format(commit))
    script.shell(
        "python try.py", "Traceback (most recent call last):\nModuleNotFoundError: No module named 'x'", 1
    )
    script.reply(json.dumps({"verdict": "needs work", "findings": list(findings)}, indent=1))
    return script


def test_templated_sessions_are_scripted_and_leave_only_their_findings(world, repo):
    made = repo.request("coupons", "03-08 10:00", 1, "Add coupons")
    review(world, repo, "r1", "03-08 10:10", made).save()
    world.night("03-08 23:00")
    assert world.column("select count(*) from items where is_open") == [1]
    finding = {"title": "A coupon can be used twice", "file": "cart.py", "line": 4, "severity": "high"}
    review(world, repo, "r2", "03-09 10:00", made, [finding]).save()
    review(world, repo, "r3", "03-09 11:00", made).save()
    world.night("03-10")

    assert world.column("select session_id from sessions where is_scripted order by 1") == ["r1", "r2", "r3"]
    assert world.rows("select session_count, scripted_count from changes") == [(4, 3)]
    assert world.column("select text from items where is_open") == ["A coupon can be used twice (cart.py:4)"]
    assert world.column("select title from tickets where state = 'review'") == world.column(
        "select text from items where is_open"
    )
    overviews = dict(world.rows("select session_id, overview from sessions"))
    assert "Reported 1 finding" in overviews["r2"] and not any("{" in text for text in overviews.values())
    assert "tabs" not in "".join(file.read_text() for file in world.home_folder.glob("memory/*/**/*.md"))


def test_what_a_scripted_review_has_fixed_is_no_finding(world, repo):
    script = world.script("r1", "03-08 10:00", repo.root).prompt("Review and fix").edit("cart.py")
    script.reply("**Fixes applied:**\n1. **HIGH** — Locked the row before the update")
    for record in script.records:
        record["entrypoint"] = "sdk-cli"
    script.save()
    world.night()
    assert world.rows("select is_scripted, (select count(*) from items where is_open) from sessions") == [
        (True, 0)
    ]


@pytest.mark.parametrize(("entrypoint", "is_scripted"), [("sdk-cli", True), ("cli", False)])
def test_a_headless_run_is_scripted_at_once(world, repo, entrypoint, is_scripted):
    script = review(world, repo, "r1", "03-08 10:10", "HEAD")
    for record in script.records:
        record["entrypoint"] = entrypoint
    script.save()
    world.night()
    assert world.rows("select is_scripted, (select count(*) > 0 from items) from sessions") == [
        (is_scripted, not is_scripted)
    ]
