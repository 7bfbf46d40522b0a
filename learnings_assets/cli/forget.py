"""`learnings forget`."""

import sys
from collections.abc import Iterator
from typing import Annotated

import typer

from learnings_assets.archive.repository import Repository
from learnings_assets.cli.completion import SESSIONS
from learnings_assets.cli.console import finish, progress, say
from learnings_assets.domain.errors import UsageError
from learnings_assets.domain.text.strings import plural, shortlist
from learnings_assets.home.home import open_home
from learnings_assets.home.paths import Paths
from learnings_assets.services.forget import ForgetImpact, forget_session, reach_of


def forget(
    session: Annotated[
        str, typer.Argument(help="Its id, or enough of the start to be unique.", autocompletion=SESSIONS)
    ],
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False,
) -> None:
    """Remove a session and all that came of it, on every machine. It shows what will change first."""
    home = open_home()
    with progress(home.report):
        impact = reach_of(home, session)
    if impact.is_forgotten:
        say(
            f"{impact.session_id} was forgotten before. Doing it again looks for anything that is left of it."
        )
    else:
        say("\n  ".join([f"Forgetting {impact.session_id} will:", *_changes(impact)]))
    if not yes and not sys.stdin.isatty():
        raise UsageError("Nothing was changed. Add --yes to forget it.")
    if not yes and not typer.confirm("This cannot be undone. Forget it?"):
        return say("Nothing was changed.")
    with progress(home.report):
        impact = forget_session(home, impact.session_id)
    say(f"\nForgot {impact.session_id}.")
    if not home.settings.is_host:
        say(f"{home.settings.host} restates the rollups in its next run.")
    say("\n  ".join(["\nWhat remains:", *_remains(home.paths, home.repository, impact)]))
    return finish(home.report)


def _changes(impact: ForgetImpact) -> Iterator[str]:
    def listed(what: str, names: list[str]) -> list[str]:
        return [f"{what}: {', '.join(shortlist(names, ''))}"] if names else []

    yield f"Remove its digest and {plural(impact.item_count, 'item')}, and never capture it again"
    yield from listed("Delete", impact.files)
    yield from listed("Take its evidence out of", impact.pattern_ids)
    yield from listed("Word anew from the evidence that is left", impact.reworded_ids)
    yield from listed("Blank the text of tickets", impact.tickets)
    yield from listed(f"Blank {plural(impact.rollup_count, 'rollup file')}, and restate", impact.periods)
    yield from listed("Leave alone, in outside trackers", impact.outside_tickets)
    yield "Blank it in the ledger, rebuild the database and memory, and clear logs and Dagster's previews"


def _remains(paths: Paths, repository: Repository, impact: ForgetImpact) -> Iterator[str]:
    """Yield the places that forgetting cannot clear, and what the user can do about each."""
    yield "A secret that has leaked is still leaked. Change it."
    yield "The agent's own transcript, with its forks and subagents" + (
        ":" if impact.transcripts else ", wherever they are."
    )
    yield from (f"  {name}" for name in shortlist(impact.transcripts, "."))
    if impact.outside_tickets:
        yield "Tickets and notes in outside trackers, for you to edit:"
        yield from (f"  {ticket}" for ticket in impact.outside_tickets)
    for folder in sorted(paths.folder.glob("archive.before-*")):
        yield f"The git history of {folder}. Delete that folder."
    if repository.remote:
        yield "Other machines' copies, until each has run `learnings catch-up`. Purge only after that."
    yield "The archive's git history. To replace all of it with one commit of the files as they are:"
    yield from (f"  {command}" for command in repository.commands_to_purge)
    if repository.remote:
        yield "Then on every other machine, in its archive folder. It does not sync until you have:"
        yield from (f"  {command}" for command in repository.commands_after_purge)
        yield "The remote's old commits, until `git gc --prune=now` runs there, or you make it anew."
