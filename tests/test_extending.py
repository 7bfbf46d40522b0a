"""The examples of docs/extending.md work, in a copy of the package."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest

from tests.conftest import ROOT
from tests.test_docs import examples


def apply_examples(clone):
    """Write the page's new files, and make its edits. Each block's first line names its file."""
    for language in ("python", "sql", "diff"):
        for block in examples("extending", language):
            heading, _, text = block.partition("\n")
            file = clone / heading.split()[1]
            file.parent.mkdir(exist_ok=True)
            file.write_text(patched(file.read_text("utf-8"), text) if language == "diff" else text, "utf-8")


def patched(text, diff):
    for hunk in diff.split("...\n"):
        before, after = ("\n".join(re.findall(rf"(?m)^[ {sign}](.*)", hunk)) for sign in "-+")
        assert text.count(before) == 1, before
        text = text.replace(before, after)
    return text


@pytest.mark.second_tier
def test_the_added_agent_is_read_the_tracker_files_once_and_the_asset_is_built(world, user):
    clone, tracker = world.folder / "clone", world.folder / "tickets.json"
    for name in ("learnings_assets", "sql", "prompts"):
        shutil.copytree(ROOT / name, clone / name)
    apply_examples(clone)
    environment = os.environ | {"LEARNINGS_TRACKERS": f'{{app = "json:{tracker}"}}'}
    (user / ".acme").mkdir()
    (user / ".acme/session.jsonl").write_text(*examples("extending", "jsonl"))

    def run():
        program = "from learnings_assets.cli.entry import main; main()"
        subprocess.run([sys.executable, "-c", program, "run"], cwd=clone, env=environment, check=True)
        return json.loads(tracker.read_text())

    world.stated("s1", "03-09 11:00", incomplete=["Add an admin page for expiring codes"])
    ((key, ticket),) = run().items()
    assert ticket["title"] == "Add an admin page for expiring codes"
    read = "select session_id, project, prompt_count, tool_call_count from sessions where agent = 'acme'"
    assert world.rows(read) == [("a1", "app", 1, 1)]
    (tokens,) = world.column("select sum(output_tokens) from sessions")
    assert (world.home_folder / "usage.csv").read_text() == f"project,tokens\napp,{tokens}\n"

    tracker.write_text(json.dumps({key: ticket | {"closed": "2026-03-09T12:00:00Z"}}))
    world.stated("s2", "03-10 09:00", incomplete=[f"Translate the labels of {key}"])
    (reopened,) = run().values()
    assert reopened["closed"] is None and reopened["body"].count(f"> Translate the labels of {key}") == 1
