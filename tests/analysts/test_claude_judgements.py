"""What the code makes of Claude's ratings, links, themes and narratives."""

from datetime import date

import pytest

from learnings_assets.domain.sessions.session import Claim, Item
from learnings_assets.domain.tickets.verdicts import verdict_from_rating
from learnings_assets.services.setup import rebuild
from tests.model import item, summary, verdicts
from tests.world import at, days_ago

FILED = "select title from tickets where state = 'filed' order by title"


@pytest.mark.parametrize(
    ("kind", "actions"),
    [
        ("decision", "skip file file file file"),
        ("incomplete", "skip review file file file"),
        ("problem", "skip skip review file file"),
        ("discovery", "skip skip skip review file"),
        ("workflow", "skip skip skip review file"),
        ("success", "skip skip skip skip skip"),
    ],
)
def test_each_kind_has_its_threshold(kind, actions):
    claim = Claim(Item(kind, "It"), "s1", date(2026, 3, 9), "app", 1)
    assert [
        verdict_from_rating(claim, worth, False, "", {}).action for worth in range(1, 6)
    ] == actions.split()


def test_a_threshold_is_a_setting(world, model, monkeypatch):
    monkeypatch.setenv("LEARNINGS_FILING_THRESHOLDS", "{problem = 6}")
    world.stated("s1", "03-09", problems=["Uploads stall (unresolved)"], incomplete=["Add the retry button"])
    world.night()
    assert world.column("select verdict from items") == ["review", "file"]


def test_an_id_that_is_left_out_gets_the_cautious_default_once(world, model):
    world.stated(
        "s1", "03-09", incomplete=["Add the retry button", "Port the index"], discoveries=["It is odd"]
    )

    def answer(asked):
        rating = {"title": None, "worth": 5, "reason": "it blocks", "is_remembered": True}
        return {"verdicts": [rating | {"id": name} for name in (*asked.ids("retry"), "n9")], "links": []}

    model.answers["triage"] = answer
    world.night()
    world.night("03-11")
    assert len(model.of("triage")) == 1
    assert world.rows("select verdict, is_remembered, verdict_reason from items") == [
        ("skip", False, "the analyst did not rate it"),
        ("file", True, "it blocks"),
        ("review", False, "the analyst did not rate it"),
    ]
    assert world.column("select count from rejections order by reason") == [1, 2]


def linking(*links):
    """Each link is words of one item, a relation, and words of the other."""

    def answer(asked):
        found = [(asked.ids(one), relation, asked.ids(other)) for one, relation, other in links]
        return verdicts(asked, links=[(a[0], relation, b[0]) for a, relation, b in found if a and b])

    return answer


def test_a_rewording_is_one_ticket_with_both_sources(world, model):
    model.answers["triage"] = linking(("stall", "repeats", "hangs"), ("hangs", "repeats", "stall"))
    world.stated("s1", "03-08", problems=["Uploads stall at the last part (unresolved)"])
    world.night()
    world.stated("s2", "03-09", incomplete=["Find out why the final chunk hangs"])
    world.night()
    assert world.column(FILED) == [f"{start}Uploads stall at the last part" for start in ("Seen again: ", "")]
    assert world.column("select distinct session_id from lineage order by 1") == ["s1", "s2"]


@pytest.mark.parametrize("fix_arrives_first", [True, False])
def test_a_fix_in_other_words_closes_a_loose_end(world, model, fix_arrives_first):
    model.answers["triage"] = linking(("flushed", "resolves", "stall"))
    world.stated("fix", "03-09", problems=["The final chunk was not flushed (resolved)"])
    if fix_arrives_first:
        world.night()
    world.stated("bug", "03-08", problems=["Uploads stall at the last part (unresolved)"])
    world.night()
    assert (world.column(FILED), world.column("select is_open from items")) == ([], [False, False])


def test_links_that_order_or_kind_rule_out_are_dropped(world, model):
    model.answers["triage"] = linking(
        ("Use pnpm", "supersedes", "Use npm"),
        ("Use npm", "supersedes", "Use pnpm"),
        ("flushed", "resolves", "stall"),
        ("stall", "repeats", "flushed"),
    )
    world.stated("s1", "03-08", decisions=["Use npm (human)"], problems=["It was not flushed (resolved)"])
    world.stated("s2", "03-09", decisions=["Use pnpm (human)"], problems=["Uploads stall (unresolved)"])
    world.night()
    assert world.column("select text from items where resolved_by is not null or repeats is not null") == [
        "Use npm"
    ]
    assert world.column("select count from rejections") == [3]


@pytest.mark.second_tier
def test_no_request_for_triage_grows_with_the_projects_history(world, model, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("LEARNINGS_ANALYST", "offline")
        facts = [f"Fact {number} holds" for number in range(400)]
        world.stated("old", "01-08", discoveries=[*facts[:200], "The proxy drops sockets", *facts[200:]])
        world.night()
    world.stated("s1", "03-09", discoveries=["Idle sockets are cut by the proxy, and that fact holds"])
    world.night()
    (asked,) = model.of("triage")
    assert asked.ids("proxy drops", "k") and len(asked.ids(prefix="k")) < 20


@pytest.mark.second_tier
def test_the_model_groups_by_meaning_and_sql_counts(world, model):
    def answer(asked):
        known = next(iter(asked.ids("Clocks", "p")), None)
        theme = {
            "items": [*asked.ids("time", "i"), "i99"],
            "description": "Clocks differ.",
            "action": "Use UTC.",
        }
        lone = {
            "items": asked.ids("logo", "i"),
            "description": "Seen 9 times.",
            "action": "",
            "pattern": None,
        }
        return {"themes": [theme | {"pattern": known}, lone]}

    model.answers["patterns"] = answer
    world.stated("s1", "03-02", discoveries=["Cron runs in local time", "The logo is blurred"])
    world.stated("s2", "03-03", problems=["Tests fail in summer time (resolved)"])
    counts = "select pattern_id, status, session_count, description from patterns"
    for day in ("03-04", "03-05"):
        world.night(day)
        assert world.rows(counts) == [("ptr-001", "observation", 2, "Clocks differ.")]
    world.stated("s3", "04-20", discoveries=["The log's timestamps have no zone"])
    world.night("04-21")
    assert world.rows(counts) == [("ptr-001", "actioned", 3, "Clocks differ.")]
    assert len(model.of("patterns")) == 2


def test_each_rollup_is_told_from_the_level_below(world, model):
    def answer(asked):
        span = asked.prompt.split()[4].rstrip(".")
        outcomes = [{"text": "app: real", "sources": ["s1"]}, {"text": "app: invented", "sources": ["s99"]}]
        told = f"The {span} went well. It ended in commit 4be91c7."
        return {"paragraphs": [told], "outcomes": outcomes, "decisions": [*asked.ids("S3", "d"), "d99"]}

    model.answers["narrate"] = answer
    world.stated("s1", "03-02", decisions=["Use S3 (human)", "Call it blob (auto)"])
    world.stated("s2", "03-03")
    world.night()
    *days, week = model.of("narrate")  # a month of one week has nothing to condense
    assert (len(days), len(week.ids("The day went well.")), week.ids("Worked on")) == (2, 2, [])
    text = (world.archive / "rollups/annual/2026.md").read_text()
    assert all(kept in text for kept in ("2 sessions", "The week went well.", "app: real", "Use S3 (human)"))
    assert not any(dropped in text for dropped in ("4be91c7", "invented", "blob"))


@pytest.mark.second_tier
def test_ten_sessions_take_at_most_twenty_calls_and_a_rerun_or_rebuild_none(world, model):
    def work(session_id, when, number):
        script = world.script(session_id, when, f"/code/p{number % 2}").prompt("Go").shell(f"frob{number}x")
        script.reply(f"TODO Port module {session_id}").save()

    for number, day in enumerate(("02-20", "03-03", "03-09")):  # so that every level has parts to condense
        work(f"old{number}", day, 20 + number)
    world.night("03-10")
    model.asked.clear()
    for number in range(10):
        work(f"s{number}", "03-10", number)
    world.night("03-11")
    assert len({asked.judgement for asked in model.asked}) == 5
    assert len(model.asked) <= 20

    model.asked.clear()
    head, tables = world.head(), world.tables()
    world.night()
    rebuild(world.home())
    world.night()
    assert (model.asked, world.head(), world.tables()) == ([], head, tables)


@pytest.mark.second_tier
def test_a_forced_backfill_upgrades_offline_history_and_files_no_twin(world, model):
    script = world.script("s1", days_ago(3)).prompt("Go").reply("Looking.")
    script.compact(world.stated("other", days_ago(9)).records[-1]["message"]["content"][0]["text"])
    script.prompt("Migrate").todos({"Migrate the billing table to the new schema": "pending"}).save()
    world.stated("s2", days_ago(3), problems=["Uploads stall at the last part (unresolved)"])
    world.cli("run", LEARNINGS_ANALYST="offline")
    lineage = world.rows("from lineage semi join (from tickets where state = 'filed') using (ticket_id)")
    assert lineage and not model.asked

    model.answers["summarize"] = lambda asked: summary(item("success", "Planned it", asked.cite("Migrate")))
    day = days_ago(3).date()
    world.cli("backfill", "--from", day, "--to", day, "--force")
    assert world.rows("select analyst, overview from sessions where session_id = 's1'") == [
        ("claude-api", "Worked on other. After that: Did the work.")
    ]
    assert world.rows("from lineage") == lineage
    assert world.column("select state from tickets order by 1") == ["dismissed", "filed"]
    assert "Work went on." in (world.archive / f"rollups/daily/{day}.r2.md").read_text()


def test_eval_scores_claude_on_the_real_budget_and_stores_no_session(world, model):
    found = world.json("eval")
    assert (found["analyst"], found["scored_count"]) == ("claude-api", found["session_count"])
    assert (found["call_count"], found["cost_usd"] > 0) == (len(model.asked), True)
    assert world.rows("select (select count(*) from calls), (select count(*) from sessions)") == [
        (len(model.asked), 0)
    ]
    printed = world.cli("eval", "--analyst", "offline", LEARNINGS_EXCLUDE="*/code/*").stdout
    assert f"on {found['session_count']} of {found['session_count']} " in printed
    assert "precision" in printed and "$0.00 in 0 calls" in printed


@pytest.mark.second_tier
def test_requests_are_within_8_percent_of_real_transcripts(world, model, corpus, monkeypatch):
    def answer(asked):
        """Five items of ordinary length for each request, so that triage and patterns have work."""
        entries = [line.partition(": ")[2] for line in asked.prompt.splitlines() if line[:1] == "["]
        said = [text for text in entries if len(text) > 60 and "[…]" not in text[:160] and text[0] != "("]
        why = [{"label": "Rationale", "text": "It is simpler, and was asked for. " * 3}]
        chosen = [text for text in said if f"] agent: {text}" in asked.prompt][-5:]
        found = (item("decision", text[:160], asked.cite(text[:40]), details=why) for text in chosen)
        return summary(*found, overview="Did the work, and checked it. " * 8)

    model.answers["summarize"] = answer
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(corpus / "real"))
    world.now = at("12-26")
    assert world.cli("run").stdout.startswith("31 sessions summarized")
    sent, size = (
        sum(a.size for a in model.asked),
        sum(f.stat().st_size for f in corpus.glob("real/**/*.jsonl")),
    )
    print(f"{len(model.asked)} calls, {sent:,} of {size:,} bytes")
    assert world.column("select count(*) from items")[0] > 100
    assert sent <= 0.08 * size
    model.asked.clear()
    world.cli("rebuild")
    world.cli("run")
    assert model.asked == []
