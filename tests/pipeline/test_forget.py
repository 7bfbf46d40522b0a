"""A word that no scanner would catch is planted in a session, and looked for in every byte of each home."""

import io
import json
import shutil
import subprocess

import pytest

from learnings_assets.cli.forget import forget
from learnings_assets.defs.instance import open_instance
from learnings_assets.demo.script import CodexScript, marked_summary
from learnings_assets.domain.errors import UsageError
from learnings_assets.git import GitError
from learnings_assets.home.run_report import RunReport
from learnings_assets.pipeline.forget import apply_tombstones as obey
from learnings_assets.pipeline.sessions.unread import all_transcripts
from learnings_assets.pipeline.tickets.file_tickets import file_tickets
from learnings_assets.pipeline.transcripts import read_transcripts
from learnings_assets.recall.options import Options
from learnings_assets.services.catch_up import QueuedSession, capture_handed
from learnings_assets.services.forget import forget_session, reach_of
from learnings_assets.services.report import write_report
from learnings_assets.services.review import decide
from learnings_assets.settings import save_settings
from tests.model import item, summary, verdicts
from tests.services.test_machines import caught_up, machine
from tests.world import at, days_ago, git

WORD = "zanzibar"
STALL = "Uploads stall at the last part of every large file sent to the storage bucket"
LEAK = {
    "problems": [f"{STALL} {WORD} (unresolved)", f"The {WORD} login expires early (unresolved)"],
    "decisions": [f"Keep the {WORD} key in the vault"],
    "discoveries": [f"The staging door opens to {WORD}"],
}


def holders(world):
    files = (file for file in world.home_folder.rglob("*") if file.is_file() and ".git" not in file.parts)
    return sorted(
        str(file.relative_to(world.home_folder))
        for file in files
        if WORD.encode() in file.read_bytes().lower()
    )


def assert_clean(*worlds):
    for world in worlds:
        assert holders(world) == []
        assert world.rows("from faults") == world.rows("from rollups where is_late") == []
        assert "leak" not in world.column("select session_id from sessions")
        assert git(world.archive, "status", "--porcelain") == ""


def go_on(script):
    script.prompt(f"More on {WORD}").reply(marked_summary(f"More {WORD}.", decisions=[f"Drop {WORD}"])).save()


@pytest.mark.second_tier
def test_nothing_is_left_after_a_kill_and_neither_a_fork_nor_more_turns_bring_it_back(world, monkeypatch):
    script = world.stated("leak", "03-02", **LEAK)
    world.stated("s2", "03-03", problems=[f"{STALL} (unresolved)"])
    world.stated("s3", "03-04", problems=[f"{STALL} (unresolved)"])
    world.night()
    write_report(world.home(), world.home().paths.report)
    assert "report.html" in holders(world)
    (proposal,) = world.column("select ticket_id from tickets where title like 'CLAUDE.md%'")
    decide(world.home(), [proposal], "accept", f"Say {WORD}", f"It is {WORD}")
    file_tickets(world.home())
    for name in ("quarantine/1/sessions/app/2026-03-02-leak.md", "daily.log", "hook-fault.txt"):
        (world.home_folder / name).parent.mkdir(parents=True, exist_ok=True)
        (world.home_folder / name).write_text(WORD)
    shutil.copytree(world.archive, world.home_folder / "archive.before-1")
    tops = {name.split("/")[1] for name in holders(world) if name.startswith("archive/")}
    assert tops == {"sessions", "patterns", "rollups", "tickets", "ledger"}
    tickets = set(world.files("tickets/*/*"))

    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(obey, "erase_home", lambda *_: 1 / 0)
        forget_session(world.home(), "leak")
    world.night()
    assert_clean(world)
    assert world.rows("select description, session_count from patterns") == [(STALL, 2)]
    assert world.rows("select revision, session_count from rollups where period = '2026-W10'") == [(2, 2)]
    assert set(world.files("tickets/*/*")) == tickets
    assert STALL in (world.home_folder / "memory/app/learning-index.yaml").read_text()
    with world.home().published() as tables:
        assert tables.rows("tickets/check_lineage") == []

    go_on(script)
    read_transcripts(world.home())
    original = script.save()
    original.with_name("fork.jsonl").write_text(original.read_text().replace('"leak"', '"fork"'))
    original.unlink()
    (world.home_folder / "digests/index.sqlite").unlink()
    caught_up(world)
    assert_clean(world)


def test_hooks_keep_their_settings(world):
    save_settings(world.home_folder / "config.toml", {"inject_memory": False})
    world.stated("leak", "03-02", **LEAK)
    forget_session(world.home(), "leak")
    assert not Options(str(world.home_folder)).inject_memory


@pytest.mark.second_tier
def test_any_machine_can_forget_and_one_that_was_offline_obeys_before_it_pushes(tmp_path, remote):
    desk, laptop = (machine(tmp_path, remote, name) for name in ("desk", "laptop"))
    script = laptop.stated("leak", "03-02", **LEAK)
    laptop.stated("s2", "03-02 15:00", decisions=[f"Rename {WORD} later"])
    caught_up(laptop)
    desk.night()
    forget_session(desk.home(), "leak")

    go_on(script)
    capture_handed(laptop.home(), [QueuedSession("leak", script.save(), True)])  # it pulls only to push
    assert "leak" not in git(remote, "ls-tree", "-r", "--name-only", "main")
    forget_session(laptop.home(), "s2")
    assert holders(laptop) == laptop.rows("from faults") == []
    desk.night()
    caught_up(laptop)
    assert_clean(desk, laptop)

    subprocess.run(" && ".join(desk.home().repository.commands_to_purge), shell=True, check=True)
    with pytest.raises(GitError, match="purged"):
        laptop.home().repository.pull(False)
    after = " && ".join(laptop.home().repository.commands_after_purge)
    subprocess.run(after, shell=True, check=True, cwd=laptop.archive)
    git(remote, "gc", "--prune=now")
    laptop.home().repository.pull(False)
    for folder in (desk.archive, laptop.archive, remote):
        assert WORD not in git(folder, "cat-file", "--batch-all-objects", "--batch")


@pytest.mark.second_tier
def test_what_a_model_made_of_it_goes_and_outside_tickets_are_listed(world, model, checkout):
    def told(asked):
        return WORD if WORD in asked.prompt else "nothing"

    def triage(asked):
        reply = verdicts(asked)
        words = {"title": f"See to {told(asked)}", "reason": f"it is about {told(asked)}"}
        return reply | {"verdicts": [verdict | words for verdict in reply["verdicts"]]}

    model.answers = {
        "summarize": lambda asked: summary(
            item("incomplete", f"Rotate {told(asked)}", asked.cite("Rotate")), overview=f"On {told(asked)}."
        ),
        "triage": triage,
        "patterns": lambda asked: {
            "themes": [
                {"pattern": None, "items": asked.ids(prefix="i")}
                | {"description": f"Keys like {told(asked)} age.", "action": f"Retire {told(asked)}."}
            ]
        },
        "narrate": lambda asked: {
            "paragraphs": [f"All about {told(asked)}."],
            "outcomes": [],
            "decisions": [],
        },
    }
    world.script("leak", "03-02", checkout.root).prompt("Go").reply(f"Rotate {WORD}").save()
    world.script("s2", "03-04", "/code/web").prompt("Go").reply("Rotate the rest").save()
    world.night()
    assert {"archive/patterns/ptr-001.md", "archive/rollups/daily/2026-03-04.md"} <= set(holders(world))
    world.home().model.replies.put("leak 2026-03-02", "late", WORD.encode())
    (outside,) = reach_of(world.home(), "le").outside_tickets
    assert str(checkout.tickets) in outside

    model.asked.clear()
    forget_session(world.home(), "leak")
    assert_clean(world)
    assert not [asked for asked in model.asked if WORD in asked.prompt]
    assert WORD in "".join(checkout.texts().values())


@pytest.mark.second_tier
def test_a_reason_for_review_goes_and_so_does_a_title_that_a_later_note_borrowed(world, model):
    def triage(asked):
        links = [("n1", "repeats", known) for known in asked.ids("Rotate", "k")]
        judged = verdicts(asked, links=links)
        for verdict in judged["verdicts"]:
            if verdict["id"] in asked.ids("Perhaps"):
                verdict |= {"worth": 2, "reason": f"{WORD} may not matter"}
        return judged

    model.answers = {"triage": triage}
    script = world.script("leak", "03-02").prompt("Go").reply(f"TODO Rotate the {WORD} key")
    script.reply(f"TODO Perhaps tidy {WORD} up").save()
    world.night("03-03")
    world.script("s2", "03-04").prompt("Go").reply("TODO Rotate that key").save()
    world.night("03-05")
    tickets = world.rows(f"select type, state from tickets where title || reason like '%{WORD}%'")
    assert sorted(tickets) == [("note", "filed"), ("task", "filed"), ("task", "review")]
    forget_session(world.home(), "leak")
    assert_clean(world)
    world.night()
    assert_clean(world)


def test_a_subagents_id_is_refused_and_its_transcript_and_a_forks_are_listed(world):
    parent, child = (
        CodexScript(world.folder / "codex", name, "/code/app", at("03-02")) for name in ("leak", "kid")
    )
    child.records[0]["payload"]["source"] = {"subagent": {"thread_spawn": {"parent_thread_id": "leak"}}}
    codex = [str(script.prompt(f"Find {WORD}").reply("Found.").save()) for script in (parent, child)]
    original = world.chat("s1", "03-02")
    claude = [
        str(s.prompt("More").save()) for s in (original, original.fork("s2"), original.subagent("scout"))
    ]
    world.night()
    with pytest.raises(UsageError, match="of the session leak"):
        reach_of(world.home(), "kid")
    assert reach_of(world.home(), "s1").transcripts == sorted(claude)
    assert forget_session(world.home(), "leak").transcripts == sorted(codex)
    world.night()
    assert_clean(world)


@pytest.mark.second_tier
def test_the_command_asks_first_and_clears_dagsters_previews(world, monkeypatch, capsys):
    world.stated("leak", days_ago(0), **LEAK)
    world.cli("run")
    before = holders(world)
    assert any(name.startswith("dagster/") for name in before)
    monkeypatch.setattr("sys.stdin", typed := io.StringIO("n\n"))
    with pytest.raises(UsageError, match="Add --yes"):
        forget("leak")
    typed.isatty = lambda: True
    forget("leak")
    assert "Forget it?" in (said := capsys.readouterr().out) and "sessions/app/" in said
    assert holders(world) == before

    forget("leak", yes=True)
    assert "leak.jsonl" in (said := capsys.readouterr().out) and "git gc" in said and WORD not in said
    assert_clean(world)
    forget("leak", yes=True)
    assert "forgotten before" in capsys.readouterr().out
    with open_instance(world.home().paths, RunReport()) as instance:
        assert all(instance.all_logs(run_id) for run_id in instance.get_run_ids())


@pytest.mark.parametrize("is_read_first", [True, False])
def test_the_digest_index_keeps_no_open_question_or_waiting_title(world, is_read_first):
    script = world.chat("leak", "03-02")
    script.subagent(WORD).prompt("Look").save()
    original = script.save()
    questions = {"questions": [{"question": f"Use {WORD}?", "options": [{"label": WORD}]}]}
    call = {"type": "tool_use", "id": "t1", "name": "AskUserQuestion", "input": questions}
    asking = {"type": "assistant", "uuid": "u9", "sessionId": "leak", "message": {"content": [call]}}
    title = {"type": "summary", "summary": f"On {WORD}", "leafUuid": "elsewhere"}
    original.write_text(f"{original.read_text()}{json.dumps(asking)}\n{json.dumps(title)}\n")
    original.with_name("twin.jsonl").write_text(original.read_text().replace('"leak"', '"twin"'))

    def read():
        home = world.home()
        for transcript in digests.unread(all_transcripts(home.paths, home.settings, home.report)):
            digests.read(transcript)

    with world.home().digests.open() as digests:
        if is_read_first:
            read()
            assert any("index.sqlite" in name for name in holders(world))
        digests.forget({"leak"})
        read()
        assert holders(world) == []
