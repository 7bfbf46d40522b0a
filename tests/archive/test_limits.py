"""Input past a limit is refused by name, and the rest goes on."""

import os

import pytest

from learnings_assets.domain.errors import LearningsError
from learnings_assets.pipeline.published import publish
from learnings_assets.pipeline.transcripts import capture
from learnings_assets.settings import load_settings
from learnings_assets.transcripts.digests.store import read_windows

BODY = (
    "<!-- BEGIN_SESSION_SUMMARY -->\n### Overview\nDone.\n### Decisions\n{}\n<!-- END_SESSION_SUMMARY -->\n"
)
BOMB = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(20))


def nested(levels):
    return "[" * levels + "]" * levels


def summary(fields="", bullets="- Use S3 (human)"):
    return f"---\ndate: 2026-03-09\nproject: app\n{fields}\n---\n{BODY.format(bullets)}"


def test_archive_files_past_a_limit_are_named_and_the_rest_is_read(world):
    world.put("sessions/app/anchors.md", summary(f"session_id: a1\nx: &x [a]\ny: *x\nz: {nested(31)}"))
    steps = "\n".join(f"{' ' * depth}- Step {depth}" for depth in range(200))
    world.put("sessions/app/steps.md", summary("session_id: a2", steps))
    world.put("sessions/app/bomb.md", summary(BOMB))
    world.put("sessions/app/brackets.md", summary(f"x: {nested(32)}"))
    world.put("patterns/ptr-001.md", f"---\nx:\n{'- ' * 200_000}a\n---\n")
    os.truncate(world.put("sessions/app/large.md", summary()), 16 * 2**20 + 1)
    os.truncate(world.put("ledger/desk/2026-03/09-links.jsonl", ""), 512 * 2**20 + 1)
    world.put("ledger/desk/2026-03/09-notes.jsonl", f'{{"x": {nested(200_000)}, "entry": "note"}}\n')
    os.mkfifo(world.archive / "sessions/app/pipe.md")
    publish(world.home())
    faults = world.rows("select path, message from faults")
    assert {path.rpartition("/")[2]: told.partition(";")[0] for path, told in faults} == {
        "bomb.md": "its frontmatter's aliases expand over the limit of 1,000,000 characters",
        "brackets.md": "its frontmatter is nested over the limit of 32 levels",
        "ptr-001.md": "its frontmatter is nested over the limit of 32 levels",
        "large.md": "it is over the limit of 16 MB",
        "09-links.jsonl": "it is over the limit of 512 MB",
        "09-notes.jsonl": "1 line cannot be read, the first at line 1",
        "pipe.md": "it is not a regular file",
    }
    assert sorted(world.column("select session_id from sessions")) == ["a1", "a2"]


def test_a_transcript_line_that_is_nested_too_deeply_costs_that_line(world):
    script = (
        world.script("s1", "03-09")
        .prompt("Go")
        .tool("Look", {"x": "DEEP"}, "")
        .tool("See", {"x": "FINE"}, "")
    )
    file = script.reply("Done.").save()
    file.write_text(file.read_text().replace('"DEEP"', nested(200_000)).replace('"FINE"', nested(200)))
    capture(home := world.home())
    assert "s1.jsonl: 1 damaged line" in home.report.warnings[0]
    with home.digests.open() as digests:
        (events,) = read_windows(digests.folder, *digests.all())
    assert [event.kind for event in events if event.kind in ("prompt", "call")] == ["prompt", "call"]


@pytest.mark.parametrize(
    ("content", "told"),
    [
        (f"exclude = {nested(100_000)}", "32 levels"),
        ("a" + '."a"' * 100_000 + " = 1", "32 levels"),
        ("#" * (2**20 + 1), "1 MB"),
    ],
    ids=["brackets", "dots", "size"],
)
def test_settings_past_a_limit_are_refused_by_name(tmp_path, content, told):
    (tmp_path / "config.toml").write_text(content)
    with pytest.raises(LearningsError, match=f"config.toml: .* over the limit of {told}"):
        load_settings(tmp_path)
