"""The replay shows each night what was true on that night."""

import json
import subprocess
import sys

import pytest

from tests.conftest import ROOT


@pytest.mark.second_tier
def test_a_replay_sees_a_merge_only_from_the_night_after_it(world, repo):
    repo.request("coupons", "03-02 10:00", 1, "Add coupons")
    repo.squash("coupons", "Add coupons (#1)", "03-04 10:00")
    transcripts, out = next(world.folder.rglob("coupons.jsonl")).parent, world.folder / "replay"
    command = [sys.executable, ROOT / "benchmarks/replay.py", transcripts, repo.root / ".git", out]
    subprocess.run([*command, "--name", "app", "--until", "2026-03-09"], check=True)
    first, last = (
        json.dumps(json.loads(file.read_text())["rollups"]) for file in sorted(out.glob("nights/*"))
    )
    assert "Add coupons (#1, open)" in first and "merged" not in first
    assert "Add coupons (#1, merged)" in last
