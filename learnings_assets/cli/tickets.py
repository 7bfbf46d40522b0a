"""`learnings tickets`."""

from typing import Annotated

import typer

from learnings_assets.cli.completion import OnlyProject
from learnings_assets.cli.console import AsJson, say, say_json, say_wrapped
from learnings_assets.home.home import open_home
from learnings_assets.services.review import filed_tickets


def tickets(
    project: OnlyProject = None,
    everything: Annotated[
        bool, typer.Option("--all", help="Also closed ones, notes and reopenings.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """List the filed tickets that are open, newest first."""
    filed = filed_tickets(open_home(), project)
    rows = [
        row for row in filed if everything or (row["status"] == "open" and row["type"] in ("bug", "task"))
    ]
    if as_json:
        return say_json(rows)
    for row in rows:
        about = ", ".join(str(row[name]) for name in ("type", "project", "filed_on", "status"))
        say_wrapped(f"{row['ticket_id']} ({about}): {row['title']}")
    hidden = f" `--all` adds {len(filed) - len(rows):,}." if len(filed) > len(rows) else ""
    none = "No filed ticket is open. `learnings review` has the candidates."
    return say(("`learnings show ID` prints one." if rows else none) + hidden)
