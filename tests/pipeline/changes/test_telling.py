"""Rollups, `standup` and `why` tell of changes."""

import re

import pytest

from learnings_assets.cli import server
from learnings_assets.services.report import write_report
from learnings_assets.services.why import why


@pytest.fixture
def week(world, repo):
    """A small and a large pull request that were merged in the week of 2 March, and one that was not."""
    repo.request("typo", "03-02 10:00", 1, "docs: mend a link", "README.md")
    repo.squash("typo", "docs: mend a link (#1)", "03-02 11:00")
    script = repo.session("coupons", "03-03 10:00", "coupons").ask(
        "How are coupons stored?", ["Cents", "Rates"], "Cents"
    )
    for path in ("cart.py", "shop/coupons.py"):
        repo.agent_commit(
            script, f"Add coupons to {path}\n\nRates would round differently on each line.", path
        )
    repo.open_request(script, 2, "Add coupons")
    script.reply("It is ready.").save()
    repo.squash("coupons", "Add coupons (#2)", "03-04 10:00")
    repo.git("tag", "v1.0.0")
    repo.request("mail", "03-06 10:00", 3, "Send receipts", "mail.py")
    return world


def outcomes(world, path):
    text = (world.archive / "rollups" / path).read_text()
    return re.findall(r"(?m)^- (.*)", text.partition("Key Outcomes")[2].partition("###")[0])


def test_a_rollup_has_a_line_for_each_change_as_it_stood_at_the_end(week, repo):
    repo.squash("mail", "Send receipts (#3)", "03-09 10:00")
    week.night()
    assert outcomes(week, "weekly/2026-W10.md") == [
        "Released v1.0.0 on 2026-03-04",
        "Add coupons (#2, merged)",
        "Send receipts (#3, open then; merged on 2026-03-09)",
        "docs: mend a link (#1, merged)",
    ]
    assert "Send receipts (#3, merged)" in outcomes(week, "monthly/2026-03.md")
    for file in week.archive.glob("rollups/*/*.md"):
        text = file.read_text()
        links = re.findall(r"\]\((.+?)\)", text)
        assert links and all((file.parent / link).exists() for link in links)
        assert ("> Partial:" in text) == ("sealed_at: 2" not in text.replace("'", ""))
    assert "# Week of 2 March 2026" in week.cli("show", "last-week").stdout


def test_edits_that_left_no_trace_are_told_in_their_day_and_counted_in_their_week(week, repo):
    repo.edit(repo.session("try", "03-05 10:00", "try"), "idea.py", "an idea that came to nothing").save()
    repo.git("stash", "-u")
    repo.git("checkout", "-q", "main")
    repo.git("branch", "-qD", "try")
    week.night()
    assert "Work on try (state unknown)" in outcomes(week, "daily/2026-03-05.md")
    lines = outcomes(week, "weekly/2026-W10.md")
    assert lines[-1] == "And 1 smaller change." and "Work on" not in str(lines)


def test_a_model_does_not_get_to_say_what_is_merged(week, model):
    said = (
        "**app:** Coupons were added, but are not yet merged. The pull request is still open. Receipts began."
    )
    model.answers["narrate"] = lambda asked: {"paragraphs": [said], "outcomes": [], "decisions": []}
    week.night()
    text = (week.archive / "rollups/weekly/2026-W10.md").read_text()
    assert "**app:** Coupons were added. Receipts began.\n" in text and "Add coupons (#2, merged)" in text


def test_standup_on_a_monday_starts_at_friday(week, repo):
    week.stated("notes", "03-06 15:00", repo.root, incomplete=["Paginate the invoice export"])
    week.night("03-09 09:00")
    assert week.cli("standup").stdout == (
        "Since Friday 6 March 2026\n\nDone\n- Nothing.\n\nIn progress\n- Send receipts (#3, open)\n\n"
        "Open\n- Paginate the invoice export\n"
    )
    done = week.json("standup", "--since", "last-week")["done"]
    assert [entry["text"][:12] for entry in done] == ["Released v1.", "Add coupons ", "docs: mend a"]
    assert "not a period" in week.cli("standup", "--since", "ages", status=2).stderr


def test_why_takes_a_path_a_line_a_commit_or_a_pull_request(week, repo, monkeypatch):
    landed = repo.head
    repo.commit("By hand", "cart.py", "03-07 10:00")
    week.night()
    made = week.column("select commit_hash from commits where subject like '%cart.py'")[0]
    for target in (
        "coupons.py",
        "coupons.py:1",
        "../cart.py:1",
        "shop",
        f"{repo.root}/cart.py",
        landed[:9],
        made,
        "#2",
    ):
        found = why(week.home(), target, "app", repo.root / "shop")
        assert [session["session_id"] for session in found.sessions] == ["coupons"], target
        assert "How are coupons stored? → Cents" in [item["text"] for item in found.items]
    assert "no known session made" in why(week.home(), "cart.py:4", "app", repo.root).remark

    printed = week.cli("why", "#2").stdout
    assert (
        "Rationale: Rates would round" in printed and "> Cents" in printed and "released in v1.0.0" in printed
    )
    assert "is known to be behind nothing.py" in week.cli("why", "nothing.py", status=1).stderr
    monkeypatch.chdir(repo.root)
    assert "Alternatives: Rates" in server.why("cart.py:1")


def test_the_report_does_not_tell_of_an_excluded_change_on_the_day_it_lands(world, repo, monkeypatch):
    repo.request("zebra", "03-02 10:00", 7, "Hide the zebra plans")
    repo.merge("zebra", 7, "Hide the zebra plans", "03-09 10:00")
    world.chat("other", "03-09 09:00", "/code/shop")
    world.night()
    assert "zebra" in (world.archive / "rollups/daily/2026-03-09.md").read_text()
    monkeypatch.setenv("LEARNINGS_EXCLUDE", "app")
    write_report(home := world.home(), home.paths.report)
    assert "zebra" not in home.paths.report.read_text("utf-8")
