"""The docs name everything that is offered, and their examples work."""

import re
import tomllib

import typer

from learnings_assets.archive.patterns import parse_pattern
from learnings_assets.archive.sessions import parse_session
from learnings_assets.cli.main import app
from learnings_assets.settings import Settings, checked
from learnings_assets.warehouse.columns import public_views
from tests.conftest import ROOT


def page(name):
    return (ROOT / "docs" / f"{name}.md").read_text("utf-8")


def examples(name, language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", page(name))


def test_every_command_and_flag_is_documented():
    commands = dict(typer.main.get_command(app).commands)
    for name, group in list(commands.items()):
        commands |= {f"{name} {sub}": command for sub, command in getattr(group, "commands", {}).items()}
    for name, command in commands.items():
        (row,) = re.findall(rf"(?m)^\| `learnings {name}(?! [a-z]).*", page("commands"))
        assert all(
            flag in row for parameter in command.params for flag in parameter.opts if flag.startswith("--")
        )


def test_every_setting_is_documented_and_the_example_is_valid():
    assert set(re.findall(r"(?m)^\| `(\w+)` \|", page("settings"))) == set(Settings.__struct_fields__)
    (example,) = examples("settings", "toml")
    assert all(checked(name, value, "the example") == value for name, value in tomllib.loads(example).items())


def test_every_view_is_documented_with_its_columns():
    documented = dict(re.findall(r"(?m)^\| `(\w+)` \| .+ \| (.+) \|$", page("tables")))
    assert documented == {
        view: ", ".join(c.name for c in columns) for view, columns in public_views().items()
    }


def test_the_example_files_and_queries(world):
    session, pattern = examples("formats", "markdown")
    assert len(parse_session(session, "sessions/a.md")[0].summary.items) == 3
    assert len(parse_pattern(pattern, "patterns/ptr-001.md")[1]) == 2
    world.put("sessions/storefront/2026-03-09-0f67ecb5.md", session)
    world.stated("s1", "03-09", problems=["Search feels slow"])
    world.night()
    assert [len(world.rows(query)) for query in examples("tables", "sql")] == [1, 1, 2, 2]


def test_links_lead_somewhere():
    for file in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for target in re.findall(r"\]\((?!https:)([^)#]+)", file.read_text("utf-8")):
            assert (file.parent / target).exists(), (file.name, target)
