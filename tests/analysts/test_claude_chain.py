"""Claude's good answers reach the user unspoiled, and its requests keep their meaning."""

from learnings_assets.services import review
from tests.analysts.test_claude_judgements import linking
from tests.model import item, summary, verdicts
from tests.world import at


def echo(**kinds):
    """Answers with an item for each of these texts that the request holds."""

    def answer(asked):
        transcript = asked.prompt.partition("<transcript")[2]
        return summary(
            *(item(kind, text, asked.cite(text)) for kind, text in kinds.items() if text in transcript)
        )

    return answer


def test_items_are_ordered_by_when_they_were_said(world, model):
    long = world.script("long", "03-09 08:00").prompt("Go").reply("Port the index")
    long.jump(at("03-09 18:00")).prompt("Bye").reply("Bye.").save()
    world.script("short", "03-09 10:00").prompt("Go on").reply("Ported it all").save()
    model.answers["summarize"] = echo(incomplete="Port the index", success="Ported it all")
    model.answers["triage"] = linking(("Ported it", "resolves", "Port the index"))
    world.night()
    assert (
        world.rows("from items where is_open")
        == world.rows("from rejections")
        == world.rows("from tickets")
        == []
    )


def test_a_refused_link_files_nothing(world, model):
    world.script("s1", "03-08").prompt("Go").reply("Ported it all").save()
    world.script("s2", "03-09").prompt("Go on").reply("Port the index").save()
    model.answers["summarize"] = echo(incomplete="Port the index", success="Ported it all")
    model.answers["triage"] = linking(("Ported it", "resolves", "Port the index"))
    world.night()
    assert world.column("select state from tickets") == ["review"]


def test_a_success_that_cites_the_agents_own_commit_is_no_hearsay(world, model):
    world.script("s1", "03-09").prompt("Go").commit("Port the search index").save()
    model.answers["summarize"] = lambda asked: summary(
        item("success", "Ported it", asked.cite("2 files changed"))
    )
    world.night()
    assert world.column("select is_hearsay from items") == [False]


def test_what_a_summary_replaces_is_closed_and_marked(world, model):
    def answer(asked):
        if not (earlier := asked.ids(prefix="e")):
            return echo(incomplete="Port the index", decision="Call it alpha")(asked)
        texts = {"decision": "Call it beta", "incomplete": "Port its tests"}
        pairs = zip(texts.items(), earlier, strict=True)
        return summary(*(item(kind, text, asked.cite(text), replaces=name) for (kind, text), name in pairs))

    model.answers["summarize"], model.answers["triage"] = answer, lambda asked: verdicts(asked, 2)
    script = world.script("s1", "03-09").prompt("Go").reply("Call it alpha. Port the index")
    script.save()
    world.night("03-10 03:00")
    script.jump(at("03-10")).prompt("More").reply("Call it beta. Port its tests").save()
    world.night("03-11")
    assert world.column("select text from items where is_open") == ["Port its tests"]
    assert (
        b"Call it alpha [replaced on 2026-03-10]"
        in world.files("rollups/weekly/*")["rollups/weekly/2026-W11.md"]
    )
    assert world.json("search", "alpha", "--kind", "decision")[0]["is_replaced"]
    assert "rated 2 of 5, and 3 is filed" in review.inbox(world.home())[0]["reason"]


def test_an_item_that_names_a_github_issue_is_filed_beside_tk(world, checkout):
    world.stated("s1", "03-09", checkout.root, incomplete=["Port the index, see issue #12"])
    world.night()
    assert world.rows("select type, state from tickets") == [("task", "filed")]


def test_a_pattern_files_no_twin_of_its_evidence(world, model):
    kinds = {"incomplete": "Fix the lock", "discovery": "The lock is stale", "decision": "Wait for locks"}
    for day, text in zip(("03-07", "03-08", "03-09"), kinds.values(), strict=True):
        world.script(day, day).prompt("Go").reply(text).save()
    model.answers["summarize"], model.answers["triage"] = echo(**kinds), lambda asked: verdicts(asked, 3)
    model.answers["patterns"] = lambda asked: {
        "themes": [
            {
                "items": asked.ids(prefix="i"),
                "description": "Locks.",
                "action": "Fix.",
                "pattern": next(iter(asked.ids(prefix="p")), None),
            }
        ]
    }
    world.night()
    assert world.rows("select status, tickets from patterns") == [
        ("actioned", world.column("select target from tickets"))
    ]


def test_nor_does_later_evidence_of_a_pattern_that_has_a_ticket(world, model):
    def answer(asked):
        theme = {"items": asked.ids(prefix="i"), "description": "Locks.", "action": "Fix."}
        return {"themes": [theme | {"pattern": next(iter(asked.ids(prefix="p")), None)}]}

    model.answers["summarize"] = echo(discovery="The lock is stale", incomplete="Fix the lock")
    model.answers["patterns"], model.answers["triage"] = answer, lambda asked: verdicts(asked, 3)
    for day, text in zip(range(6, 10), [*["The lock is stale"] * 3, "Fix the lock"], strict=True):
        world.script(f"s{day}", f"03-0{day}").prompt("Go").reply(text).save()
        if day > 7:
            world.night(f"03-0{day} 20:00")
    assert sorted(world.column("select type from tickets where state = 'filed'")) == ["note", "task"]


def test_a_request_keeps_the_meaning_of_commands_failures_plans_and_reports(world, model):
    script = (
        world.script("s1", "03-09", branch="cart")
        .prompt("Go")
        .plan("a " * 1200 + "the middle " + "b " * 1200)
    )
    script.shell("ln -s /code/app/x y").shell("grep -l old . | xargs sed -i s/old/new/").shell(
        "grep -r 'a > b' ."
    )
    script.shell("make test | tail", "noise " * 30 + "\nFAIL: the cart rounds down\n" + "noise " * 30)
    script.tool("Agent", {"description": "Review"}, "The cache leaks.\nagentId: a1").reply("Done.").save()
    world.night()
    (asked,) = model.of("summarize")
    kept = (
        "ln -s /code/app/x",
        "xargs sed -i",
        "rounds down",
        "the middle",
        "cache leaks",
        "Branch: cart",
        "Project: app",
    )
    assert [text for text in kept if text not in asked.prompt] == [] and "grep -r" not in asked.prompt


def test_an_empty_session_costs_no_call_and_scripted_ones_share_one(world, model):
    world.script("hi", "03-09").prompt("hello").reply("Hello! How can I help?").save()
    for name in "abc":
        script = world.script(name, "03-09").prompt("Review").reply(f"TODO Mend the {name} parser")
        script.records = [record | {"entrypoint": "sdk-cli"} for record in script.records]
        script.save()
    world.night()
    assert len(model.of("summarize")) == 1 and len(world.rows("from sessions")) == 4
    assert sorted(world.rows("select session_id, text from items")) == [
        (n, f"Mend the {n} parser") for n in "abc"
    ]


def test_the_first_run_leads_to_a_trial_that_spends_only_after_a_yes(world, model, monkeypatch):
    monkeypatch.setenv("LEARNINGS_ANALYST", "offline")
    for number in range(4):
        world.script(f"s{number}", f"03-0{number + 5}").prompt("Go").commit(
            f"Round line {number} of the cart"
        ).reply(f"TODO Port part {number}").save()
    printed = world.cli("run").stdout
    assert "Round line 3" in printed and "would cost about $" in printed and "Memory:" not in printed
    assert "Claude" not in world.cli("run").stdout
    items = world.rows("from items")
    assert "Nothing was sent" in world.cli("trial", "--analyst", "claude-api").stderr and model.asked == []
    shown = world.cli("trial", "--analyst", "claude-api", "--yes").stdout
    assert shown.count("Offline: ") == shown.count("Claude: Did the work.") == len(model.asked) == 3
    assert (
        "Port part 0" not in shown
        and world.rows("from items") == items
        and len(world.rows("from calls")) == 3
    )


def test_status_says_when_a_backlog_will_be_done(world, model, monkeypatch):
    monkeypatch.setenv("LEARNINGS_DAILY_BUDGET_USD", "0.1")
    for number in range(20):
        world.chat(f"s{number}", "01-09")
    world.night()
    backlog = world.json("status")["backlog"]
    assert backlog["session_count"] > 0 and "2026-03-10" < backlog["done_on"] < "2026-03-20"
    assert f"will be done about {backlog['done_on']}" in world.cli("status").stdout
