"""Writes this folder's made-up transcripts, and their digests with an index that has the table `cursors`.

Run it in this folder with the Python of a checkout of 056e3ab. Relative paths keep the machine's out of it.
"""

from datetime import UTC, datetime
from pathlib import Path

from learnings_assets.demo.script import ClaudeScript, CodexScript
from learnings_assets.transcripts.digests import Digests
from learnings_assets.transcripts.discovery import Transcript

AGENTS, AT = Path("agents"), datetime(2026, 3, 2, 9, tzinfo=UTC)


def claude(session_id):
    script = ClaudeScript(AGENTS, session_id, "/code/app", AT)
    script.path = AGENTS / f"{session_id}.jsonl"
    return script.prompt(f"Привет, {session_id}").reply("Hello")


codex = CodexScript(AGENTS, "t1", "/code/app", AT).prompt("Build it").shell("make").reply("Built")
codex.path = AGENTS / "rollout-t1.jsonl"
growing = claude("growing").record("hologram").shell("make", "built")
result = growing.records.pop()  # its call stays open in the cursor
for script in (codex, growing, claude("purged"), claude("forgotten")):
    script.save()
with growing.path.open("ab") as file:
    file.write(b"oops\n")

with Digests(Path("digests")) as digests:
    digests.forget({"forgotten"})
    for path in sorted(AGENTS.iterdir()):
        digests.read(Transcript(str(path), path.stat().st_size, 1_800_000_000 * 10**9))
(AGENTS / "purged.jsonl").unlink()

# What the two sessions add later.
growing.records.append(result)
for script in (codex, growing):
    script.path = Path("later") / script.path.name
    script.prompt("Once more").reply("Done").save()
