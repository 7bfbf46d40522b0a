"""The docs name everything that is offered, and their example files are valid."""

import re
import tomllib
from typing import get_args

import typer

from learnings_assets.archive.patterns import parse_pattern
from learnings_assets.archive.sessions import parse_session
from learnings_assets.cli.main import app
from learnings_assets.domain.ledger import AnyEntry
from learnings_assets.settings import Settings, checked
from learnings_assets.warehouse.columns import public_views
from tests.conftest import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def page(name):
    return (ROOT / "docs" / f"{name}.md").read_text("utf-8")


def blocks(file, language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", file.read_text("utf-8"))


def examples(name, language):
    return blocks(ROOT / "docs" / f"{name}.md", language)


def test_every_command_and_flag_is_documented():
    commands = dict(typer.main.get_command(app).commands)
    for name, group in list(commands.items()):
        commands |= {f"{name} {sub}": command for sub, command in getattr(group, "commands", {}).items()}
    for name, command in commands.items():
        (row,) = re.findall(rf"(?m)^\| `learnings {name}(?! [a-z]).*", page("commands"))
        assert all(
            flag in row for parameter in command.params for flag in parameter.opts if flag.startswith("--")
        )


def test_every_setting_is_documented_and_the_examples_are_valid():
    assert set(re.findall(r"(?m)^\| `(\w+)` \|", page("settings"))) == set(Settings.__struct_fields__)
    written = [
        pair for file in PAGES for text in blocks(file, "toml") for pair in tomllib.loads(text).items()
    ]
    assert len(written) >= 5
    for name, value in written:
        assert checked(name, value, "an example") == (tuple(value) if isinstance(value, list) else value)


def test_every_view_is_documented_with_its_columns():
    documented = dict(re.findall(r"(?m)^\| `(\w+)` \| .+ \| (.+) \|$", page("tables")))
    assert documented == {
        view: ", ".join(c.name for c in columns) for view, columns in public_views().items()
    }


def test_the_example_files():
    session, pattern = examples("formats", "markdown")
    assert len(parse_session(session, "sessions/a.md")[0].summary.items) == 3
    assert len(parse_pattern(pattern, "patterns/ptr-001.md")[1]) == 2


def test_the_readme_lists_every_page():
    listed = re.findall(r"(?m)^\| \[.+?\]\(docs/(.+?)\)", (ROOT / "README.md").read_text("utf-8"))
    assert sorted(listed) == sorted(file.name for file in (ROOT / "docs").glob("*.md"))


def test_the_architecture_page_names_every_folder_and_module_of_the_package():
    rows = re.findall(
        r"(?m)^\| (`.+?`) \|", page("architecture").partition("## Code")[2].partition("## Tests")[0]
    )
    package = ROOT / "learnings_assets"
    present = [
        path.name + "/" * path.is_dir() for path in package.iterdir() if not path.name.startswith("__")
    ]
    assert sorted(re.findall(r"`(.+?)`", " ".join(rows))) == sorted(present)


def test_the_formats_page_names_every_entry_of_the_ledger():
    rows = re.findall(r"(?m)^\| (`.+?`) \|", page("formats").partition("| `entry` | Records |")[2])
    assert sorted(re.findall(r"\w+", " ".join(rows))) == sorted(
        entry.__struct_config__.tag for entry in get_args(AnyEntry)
    )


def test_links_lead_somewhere():
    for file in PAGES:
        for target, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)", file.read_text("utf-8")):
            linked = file.parent / target if target else file
            assert linked.exists(), (file.name, target)
            if anchor:
                headings = re.findall(r"(?m)^#+ (.+)", linked.read_text("utf-8").lower())
                assert anchor in [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings], (
                    file.name
                )
