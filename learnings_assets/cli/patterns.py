"""`learnings patterns`."""

import sys
from typing import Annotated

import typer

from learnings_assets.cli.completion import ids_of
from learnings_assets.cli.console import AsJson, finish, say, say_json, say_wrapped, warn
from learnings_assets.cli.status import state_line
from learnings_assets.domain.text.strings import one_line, plural
from learnings_assets.home.home import open_home
from learnings_assets.services.patterns import proposal_of, resolve_pattern

app = typer.Typer(rich_markup_mode=None)
PatternId = Annotated[
    str, typer.Argument(metavar="ID", help="Such as ptr-001.", autocompletion=ids_of("pattern"))
]


@app.callback(invoke_without_command=True)
def patterns(
    context: typer.Context,
    everything: Annotated[bool, typer.Option("--all", help="Also observations and resolved ones.")] = False,
    as_json: AsJson = False,
) -> None:
    """List what recurs, and resolve it. Those that need a person come first."""
    if context.invoked_subcommand:
        return None
    with open_home().published() as tables:
        rows = tables.rows("patterns/select_pattern_list")
    shown = [
        row for row in rows if everything or row["recurred_on"] or row["status"] in ("pattern", "actioned")
    ]
    if as_json:
        return say_json(shown)
    for row in shown:
        seen = f"{plural(row['session_count'], 'session')} in {', '.join(row['projects']) or 'no project'}"
        seen += f", {plural(row['turn_count'], 'turn')}" + f"; worth {row['worth']}" * bool(row["worth"])
        say_wrapped(f"{row['pattern_id']} ({row['status']}; {seen}): {one_line(row['title'], 200)}")
        for proposed in () if row["outcome"] else row["proposed_lines"]:
            say_wrapped(f"  Proposed: {proposed}")
        if line := state_line(row):
            say_wrapped(f"  {line}")
    hidden = f" `--all` adds {len(rows) - len(shown)} observed or resolved." if len(rows) > len(shown) else ""
    return say(("`learnings show ID` prints one." if shown else "No pattern is open.") + hidden)


@app.command()
def patch(pattern_id: PatternId) -> None:
    """Print the patch that adds a pattern's proposed lines to the instruction file, for `git apply`."""
    proposal = proposal_of(open_home(), pattern_id.strip())
    sys.stdout.buffer.write(proposal.patch.encode())
    place = proposal.file.folder or ("the agent's own folder" if proposal.file.agent else "the checkout")
    warn(f"This is for {proposal.file.label}. Pipe it to `git apply` in {place}.")


@app.command()
def resolve(
    pattern_id: PatternId,
    note: Annotated[str, typer.Option(metavar="TEXT", help="What was done, for its file.")] = "",
) -> None:
    """Mark a pattern as dealt with or accepted. Later evidence is flagged as a recurrence."""
    home = open_home()
    resolve_pattern(home, pattern_id.strip(), note)
    say(f"{pattern_id.strip()} is resolved.")
    finish(home.report)
