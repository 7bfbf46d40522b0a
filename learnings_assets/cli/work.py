"""`learnings why` and `learnings standup`: what was behind a piece of work, and how the work stands."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from learnings_assets.cli.completion import ids_of
from learnings_assets.cli.console import AsJson, say, say_json, say_wrapped
from learnings_assets.cli.reading import change_line, item_lines
from learnings_assets.domain.periods import Period
from learnings_assets.domain.text.strings import first_sentences, one_line, plural
from learnings_assets.home.home import open_home
from learnings_assets.services import lookup
from learnings_assets.services import standup as standups
from learnings_assets.services import why as reasons
from learnings_assets.services.lookup import chosen_project
from learnings_assets.warehouse.database import Row

Project = Annotated[
    str | None, typer.Option(metavar="NAME", help="Only this project.", autocompletion=ids_of("project"))
]
_SESSIONS_SHOWN, _OPEN_SHOWN = 8, 10


def why(
    target: Annotated[
        str, typer.Argument(help="A path, path:line, a commit's hash, or a pull request as '#12'.")
    ],
    project: Project = None,
    as_json: AsJson = False,
) -> None:
    """Show the sessions and decisions behind a file, a line, a commit or a pull request."""
    home = open_home()
    found = reasons.why(home, target, chosen_project(home, project), Path.cwd())
    say_json(asdict(found)) if as_json else say_wrapped(*why_lines(home.paths.archive, found))


def why_lines(archive: Path, found: reasons.Why) -> Iterator[str]:
    """Yield the latest sessions, each with its changes, and its reasons with their quoted lines."""
    yield from filter(None, [found.remark])
    shown = sorted(found.sessions, key=lambda session: session["is_scripted"])[:_SESSIONS_SHOWN]
    for session in shown:
        name, facts = session["session_id"], [session["project"], str(session["day"])]
        yield f"Session {name} ({', '.join(facts + ['scripted'] * session['is_scripted'])})"
        yield f"  {one_line(session['overview'], 400)}"
        yield from (f"  {change_line(change)}" for change in found.changes if name in change["session_ids"])
        for item in (
            item for item in found.items if (item["session_id"], item["day"]) == (name, session["day"])
        ):
            yield from item_lines(archive, item)
    if more := len(found.sessions) - len(shown):
        yield f"… and {plural(more, 'more session')}: give a line, or add --json."


def standup(
    since: Annotated[
        str | None,
        typer.Option(
            metavar="DATE", help="A day or a period, such as last-week. By default the last working day."
        ),
    ] = None,
    project: Project = None,
    as_json: AsJson = False,
) -> None:
    """Print what is done, in progress and open, ready to paste."""
    home = open_home()
    first = Period.parse(lookup.period_name(since, home.clock.today)).start if since else None
    found = standups.standup(home, first, project and chosen_project(home, project))
    if as_json:
        return say_json(asdict(found))
    sections = {"Done": found.done, "In progress": found.in_progress, "Open": found.open[:_OPEN_SHOWN]}
    has_several = len({entry["project"] for entries in sections.values() for entry in entries}) > 1
    say(f"Since {Period('daily', found.since).title}")
    for name, entries in sections.items():
        lines = dict.fromkeys(f"{entry['project']}: " * has_several + _line(entry) for entry in entries)
        say("\n- ".join([f"\n{name}", *(lines or ["Nothing."])]))
    return say(f"- And {len(found.open) - _OPEN_SHOWN} more.") if found.open[_OPEN_SHOWN:] else None


def _line(entry: Row) -> str:
    doubt = f" (may be done in {commit[:8]})" if (commit := entry.get("may_be_done_in")) else ""
    return first_sentences(entry["text"], 200) + doubt
