"""What recurs in the digests becomes a proposal, and is followed until it stops."""

import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from learnings_assets.analysts.offline.frictions.adoption import passage_saying
from learnings_assets.analysts.offline.frictions.instructions import alike
from learnings_assets.domain.proposals import InstructionFile, Proposal, chosen_file
from learnings_assets.services import review
from learnings_assets.services.setup import rebuild
from tests.world import git

WORDINGS = ("No, use pnpm, not npm.", "Don't run npm here, use pnpm.", "Again: use pnpm instead of npm!")
DAYS = ("03-02", "03-04", "03-06")


def corrected(world, root, days=DAYS, wordings=WORDINGS, name="s"):
    for day, said in zip(days, wordings, strict=False):
        world.script(f"{name}{day}", day, root).prompt(f"Add {day}").reply("Done.").prompt(said).reply(
            "OK."
        ).save()


def only_pattern(world):
    (pattern,) = world.json("patterns")
    return pattern


def test_a_correction_becomes_a_proposal_is_adopted_and_stops(world, repo):
    (repo.root / "AGENTS.md").write_bytes(b"# Notes\r\n\r\nBe brief.")
    corrected(world, repo.root)
    world.night("03-07")
    pattern, (candidate,) = only_pattern(world), review.inbox(world.home())
    assert (pattern["session_count"], pattern["turn_count"], pattern["friction"]) == (3, 3, "instruction")
    assert {cited["quote"] for cited in candidate["evidence"]} == set(WORDINGS)
    assert all(said in world.cli("trace", "ptr-001").stdout for said in WORDINGS)
    world.cli("review", "accept", candidate["ticket_id"])
    (ticket,) = world.archive.glob("tickets/app/*.md")
    assert "pnpm" not in (repo.root / "AGENTS.md").read_text()
    git(repo.root, "apply", ticket)
    assert (repo.root / "AGENTS.md").read_text().endswith(f"Be brief.\n- {pattern['proposed_lines'][0]}\n")
    repo.git("commit", "-qm", "Say pnpm", *repo.git("add", "AGENTS.md").split(), when="03-07 13:00")

    for day in ("03-09", "03-12", "03-16"):
        assert "has stopped" not in str(world.night(day).highlights)
        world.chat(f"later{day}", f"{day} 13:00", repo.root)
    assert "ptr-001 has stopped" in str(world.night("03-17").highlights)
    counts = "3 of 3 sessions before, and 0 of 3 sessions since. It has stopped."
    world.cli("report")
    for file in ("archive/patterns/ptr-001.md", "archive/rollups/weekly/2026-W12.md", "report.html", ticket):
        assert counts in (world.home_folder / file).read_text()
    assert "learnings patterns resolve ptr-001" in world.cli("status").stdout
    head, tables = world.head(), world.tables()
    world.night()
    rebuild(world.home())
    assert (world.head(), world.tables()) == (head, tables)


@pytest.mark.parametrize(("when", "titles"), [("03-01 13:00", 1), ("03-06 18:00", 0)])
def test_what_the_file_says_is_not_proposed_and_is_reported_if_it_recurs(world, repo, when, titles):
    repo.commit("Notes", "CLAUDE.md", when, "- We use pnpm here, never npm.")
    corrected(world, repo.root)
    world.night("03-07")
    assert len(review.inbox(world.home())) == titles
    assert ("It still recurs" in world.cli("patterns").stdout) == bool(titles)
    assert "says that already" in world.cli("patterns", "patch", "ptr-001", status=1).stderr


def test_what_recurs_across_projects_is_for_the_global_file(world):
    for project, day, said in zip("abc", DAYS, WORDINGS, strict=True):
        corrected(world, f"/code/{project}", [day], [said])
    world.night()
    patch = world.cli("patterns", "patch", "ptr-001")
    subprocess.run(["git", "apply"], cwd=world.claude, input=patch.stdout, text=True, check=True)
    assert "global CLAUDE.md" in patch.stderr and "pnpm" in (world.claude / "CLAUDE.md").read_text()


def test_a_rule_that_is_also_an_item_gives_one_candidate(world):
    corrected(world, "/code/app", wordings=["Never add a trailer to commit messages."] * 3)
    world.night()
    assert [row["source_id"] for row in review.inbox(world.home())] == ["ptr-001"]
    assert only_pattern(world)["session_count"] == len(world.rows("from pattern_evidence")) == 3


@pytest.mark.parametrize(
    ("kind", "act", "proposed"),
    [
        ("workaround", lambda s: s.shell("GOCACHE=/tmp/go go test ./...", "ok"), "`GOCACHE=/tmp/go go test"),
        ("late_check", lambda s: s.prompt("The lint job failed on CI").shell("make lint"), "run `make lint`"),
        (
            "lookup",
            lambda s: s.shell("helm diff --help").shell("helm diff upgrade app"),
            "`helm diff upgrade",
        ),
        (
            "error",
            lambda s: s.shell("cargo test --lib", "error: no library targets", 1),
            "no library targets",
        ),
        ("error", lambda s: s.prompt("Again:\nfatal: Unable to create 'index.lock': File exists."), None),
    ],
)
def test_each_kind_of_friction_is_counted_over_months(world, kind, act, proposed):
    for day in ("01-05", "02-05", "03-09"):
        act(world.script(day, day).prompt("commit this")).reply("Done.").save()
        world.night(f"{day} 20:00")
    pattern = only_pattern(world)
    assert (pattern["friction"], pattern["session_count"]) == (kind, 3)
    assert proposed in pattern["proposed_lines"][0] if proposed else not pattern["proposed_lines"]


def test_bare_replies_scripts_and_opposites_do_not_recur_and_stay_out_of_the_archive(world):
    said = ("Use pnpm, not npm.", "Use npm, not pnpm.", "Use pnpm, not npm.")
    corrected(world, "/code/app", wordings=said)
    corrected(world, "/code/app", wordings=["Yes, commit this and push"] * 3, name="bare")
    for day in DAYS:
        script = world.script(f"bot{day}", day).prompt("Do not touch the lock file.").reply("No findings.")
        script.records = [record | {"entrypoint": "sdk-cli"} for record in script.records]
        script.save()
    world.night()
    assert world.rows("from raw.occurrences") == []


def test_forgetting_a_session_takes_its_words_out_of_the_pattern(world):
    corrected(world, "/code/app", wordings=("Use pnpm on zanzibar, not npm.", *WORDINGS[1:]))
    corrected(world, "/code/app", ["03-08"])
    world.night()
    assert only_pattern(world)["session_count"] == 4
    world.cli("forget", "s03-02", "--yes")
    world.night()
    assert only_pattern(world)["session_count"] == 3 and "pnpm" in only_pattern(world)["title"]
    assert not any(b"zanzibar" in content for content in world.files("[a-z]*/**/*.*").values())


@pytest.mark.parametrize(("worth", "states"), [(5, ["filed"]), (3, ["review"]), (2, [])])
def test_claude_judges_candidates_once_and_its_worth_decides(world, repo, model, worth, states):
    def answer(asked):
        theme = {
            "items": asked.ids("pnpm", "c"),
            "pattern": None,
            "description": "npm is used.",
            "action": "Say.",
        }
        return {"themes": [theme | {"title": "Use pnpm", "lines": ["Install with pnpm."], "worth": worth}]}

    model.answers["patterns"] = answer
    repo.commit("Notes", "CLAUDE.md", line="Be brief.")
    corrected(world, repo.root)
    world.night("03-07")
    world.night("03-08")
    (asked,) = model.of("patterns")
    assert "Be brief." in asked.prompt and "Be brief." in model.of("summarize")[0].prompt
    assert world.column("select state from tickets") == states
    assert all(b"+- Install with pnpm." in text for text in world.files("tickets/*/*").values())


@pytest.mark.parametrize("text", [None, "", "one", "one\n", "a\r\nb\r\nc\r\n", "é\n" * 30])
def test_a_patch_applies_to_any_file(tmp_path, text):
    if text is not None:
        (tmp_path / "AGENTS.md").write_bytes(text.encode())
    patch = Proposal(InstructionFile("", "AGENTS.md", text), ("Say `a\\b` <now>.",)).patch
    subprocess.run(["git", "apply"], cwd=tmp_path, input=patch.encode(), check=True)
    now = (tmp_path / "AGENTS.md").read_bytes().decode()
    assert now.startswith(text or "") and now.splitlines()[-1] == "- Say `a\\b` <now>."


def test_the_file_is_the_one_that_the_repository_uses():
    def chosen(agent, **texts):
        files = [InstructionFile("", f"{name}.md", texts.get(name)) for name in ("AGENTS", "CLAUDE")]
        return chosen_file(files, [agent]).name

    assert chosen("claude-code") == chosen("codex", CLAUDE="a") == "CLAUDE.md"
    assert chosen("claude-code", AGENTS="a", CLAUDE="b") == "CLAUDE.md"
    assert chosen("codex") == chosen("claude-code", AGENTS="a", CLAUDE="@AGENTS.md\n") == "AGENTS.md"


def test_a_rewording_counts_as_said_and_the_opposite_does_not():
    line = "Never add a co-author trailer to commits."
    assert passage_saying(line, "# Git\n\n- Be brief.\n- Commits get no co-author trailer.\n")
    assert not passage_saying(line, "- Always add a co-author trailer to commits.\n")


@given(
    st.lists(st.tuples(st.text("ab ,.", max_size=30) | st.sampled_from(WORDINGS), st.sampled_from("wxyz")))
)
def test_a_sentence_is_in_one_group_at_most_and_a_group_has_three_sessions(said):
    groups = list(alike(said, 3))
    places = [place for group in groups for place in group]
    assert len(places) == len(set(places))
    assert all(len({said[place][1] for place in group}) >= 3 for group in groups)
