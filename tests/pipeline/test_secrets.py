"""Planted secrets reach no file, log, database or git object."""

import subprocess

from msgspec.structs import replace

from learnings_assets.analysts.offline.analyst import OfflineAnalyst
from learnings_assets.demo.script import marked_summary
from learnings_assets.transcripts.condense import condense
from tests.archive.test_summary_files import FILE
from tests.world import days_ago, git

MARK = "Zq7Xw9Lk"  # in every secret, so that half of one is found too
KEY = "ghp" + "_" + (MARK * 5)[:36]
COMMIT = "9fceb02d0ae598e95dc970b74767f19372d61af8"


def holders(world, but=None):
    """Whatever in the home holds the mark. The database is asked too, since it compresses text."""
    files = [
        f
        for f in world.home_folder.rglob("*")
        if f.is_file() and f != but and MARK.encode() in f.read_bytes()
    ]
    objects = subprocess.run(
        ["git", "-C", world.archive, "cat-file", "--batch-all-objects", "--batch"], capture_output=True
    )
    raw = {
        table: world.rows(f"from raw.{table}")
        for table in world.column("select table_name from duckdb_tables()")
    }
    return (
        files
        + ["git"] * (MARK.encode() in objects.stdout)
        + [table for table in raw if MARK in str(raw[table])]
    )


def test_secrets_in_a_transcript(world):
    pem = "-----BEGIN RSA " + f"PRIVATE KEY-----\n{MARK * 8}\n{MARK * 8}\n"
    script = world.script("s1", days_ago(1), branch=f"fix/{KEY}").prompt(f"Deploy {COMMIT} with {KEY}")
    script.title(f"Deploy with sk-ant-oat01-{MARK * 4}").shell(f"mysql -uroot -p{MARK} shop", pem)
    script.shell(
        f"curl https://bot:{MARK}@example.com/?token={MARK * 2}", f"Error: connect ECONNREFUSED for {KEY}", 7
    )
    script.ask(f"Should the deploy use {KEY}?", [KEY, "No"], KEY).commit(f"Rotate {KEY}")
    script.reply(
        marked_summary(f"Used {KEY}.", problems=[f"Commit {COMMIT} leaks API_KEY={MARK * 3} (unresolved)"])
    )
    script.prompt(f"And {KEY}?").todos({f"Revoke the token {KEY} in the console": "pending"}).save()
    done = world.cli("run")

    assert MARK not in done.stdout + done.stderr
    assert holders(world) == []
    assert world.column("select title from tickets where state = 'filed'") == [
        f"Commit {COMMIT} leaks API_KEY=[REDACTED]"
    ]


class Leaking(OfflineAnalyst):
    def summarize(self, turns):
        found = OfflineAnalyst.summarize(turns)
        items = tuple(
            replace(item, text=f"Used {KEY} here", details=(("Fix", KEY),), is_stated=True)
            for item in found.items
        )
        return replace(found, overview=KEY, items=items)

    def find_patterns(self, *arguments):
        return [replace(group, action=KEY) for group in OfflineAnalyst().find_patterns(*arguments)]

    def narrate(self, brief):
        return replace(OfflineAnalyst.narrate(brief), outcomes=(KEY,))


def test_secrets_in_an_analysts_answers(world):
    for session_id in ("s1", "s2"):
        world.script(session_id, "03-09").prompt("Ship").commit("Add the export button").save()
    world.parts["analyst"] = Leaking()
    world.night()
    assert (holders(world), len(world.rows("from patterns"))) == ([], 1)


def test_a_persons_file_with_a_secret_is_read_redacted_and_not_committed(world):
    file = world.put("sessions/kiln/2026-03-09-007.md", FILE.replace("the target", f"the target of {KEY}"))
    world.night()
    assert holders(world, but=file) == []
    assert "Cooling overshoots the target of [REDACTED]" in world.column("select title from tickets")
    assert "secret" in world.column("select message from faults")[0]

    file.write_text(file.read_text().replace(KEY, "[REDACTED]"))
    world.night()
    assert (world.rows("from faults"), len(world.files("tickets/*/*"))) == ([], 2)
    assert "kiln/2026-03-09-007.md" in git(world.archive, "ls-files")


def test_a_secret_that_earlier_rules_left_in_a_digest_reaches_no_model(world, model, monkeypatch):
    script = world.script("s1", "03-09").prompt(f"It fails with\n<password>{MARK}42</password>")
    script.shell(f"psql -c \"CREATE USER app WITH PASSWORD '{MARK}'\"", "Error: denied", 1).save()
    with monkeypatch.context() as earlier:
        earlier.setattr("learnings_assets.transcripts.condense.redact", str)
        world.night()
    assert any(MARK.encode() in file.read_bytes() for file in (world.home_folder / "digests").iterdir())
    sent = str([asked.body for asked in model.asked])
    assert "CREATE USER" in sent and MARK not in sent


def test_a_key_at_the_edge_of_a_long_output_is_not_kept_in_part():
    for padding in range(2060, 2080):
        assert MARK not in condense("\x1b[0m" * padding + f" {KEY}" + " y" * 20_000, 600)
