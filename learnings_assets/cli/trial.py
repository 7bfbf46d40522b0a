"""`learnings trial`."""

import sys
from collections.abc import Iterator
from typing import Annotated

import msgspec
import typer

from learnings_assets.cli.completion import one_of
from learnings_assets.cli.console import AsJson, finish, progress, say, say_json, say_wrapped, warn
from learnings_assets.domain.errors import LearningsError, UsageError
from learnings_assets.domain.sessions.session import Summary
from learnings_assets.domain.text.strings import dollars, plural
from learnings_assets.home.home import open_home
from learnings_assets.settings import checked


def trial(
    analyst: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="claude-cli or claude-api.",
            autocompletion=one_of("claude-cli", "claude-api"),
        ),
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Spend without asking.")] = False,
    as_json: AsJson = False,
) -> None:
    """Try Claude on your three latest sessions, beside the offline result. It asks before it spends."""
    from learnings_assets.services import trial as trying

    home = open_home()
    name = (
        checked("analyst", analyst, "--analyst", UsageError)
        if analyst
        else trying.likely_analyst(home.settings)
    )
    if name == "offline":
        raise UsageError("The trial shows the offline result anyway. Give claude-cli or claude-api.")
    with home.published() as tables:
        if not (sessions := trying.latest_turns(home, tables)):
            raise LearningsError("There is no session to try it on. Start with `learnings run`.")
    cost = dollars(trying.cost_of(home.settings, sessions))
    warn(
        f"This sends {plural(len(sessions), 'session')}, redacted, to Claude through {name}, for "
        f"about {cost}."
    )
    if not (yes or (sys.stdin.isatty() and typer.confirm("Go ahead?", err=True))):
        warn("Nothing was sent. `learnings trial --yes` goes ahead.")
        return say_json([]) if as_json else None
    with progress(home.report):
        found = trying.compare(home, sessions, name)
    if as_json:
        say_json(msgspec.to_builtins(found))
    elif any(one.claude for one in found):
        for one in found:
            say(f"\nSession {one.subject} ({one.project})")
            say_wrapped(*_summary_lines("Offline", one.offline), *_summary_lines("Claude", one.claude))
        say(f"\nYour archive's summaries are unchanged. To switch: `learnings init --analyst {name}`.")
    return finish(home.report)


def _summary_lines(label: str, summary: Summary | None) -> Iterator[str]:
    yield f"  {label}: {summary.overview if summary else 'no answer.'}"
    for item in summary.items if summary else ():
        yield f"    - {item.redacted().described}"
        yield from (f"      {name}: {text}" for name, text in item.redacted().details)
