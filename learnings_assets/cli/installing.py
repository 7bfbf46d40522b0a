"""`learnings install` and `uninstall`."""

import sys
from typing import Annotated

import typer

from learnings_assets.cli.completion import one_of
from learnings_assets.cli.console import say, warn
from learnings_assets.domain.errors import UsageError
from learnings_assets.home.home import open_home
from learnings_assets.hooks.main import EVENTS
from learnings_assets.services.install import (
    Change,
    dropped_variables,
    plan_install,
    plan_uninstall,
    remove_receipt,
)
from learnings_assets.system.timers import all_timers, usual_timer

DryRun = Annotated[bool, typer.Option("--dry-run", help="Show the changes, and make none.")]
Yes = Annotated[bool, typer.Option("--yes", help="Do not ask. Without a terminal it never does.")]


def install(
    timer: Annotated[
        str | None,
        typer.Option(
            metavar="KIND",
            help="launchd, systemd, cron or none. Default: the system's.",
            autocompletion=one_of("launchd", "systemd", "cron", "none"),
        ),
    ] = None,
    dry_run: DryRun = False,
    yes: Yes = False,
) -> None:
    """Add the hooks and the MCP server to each agent here, and set up a daily timer. It shows that first."""
    if timer not in (None, "none", *all_timers()):
        raise UsageError(f"--timer cannot be {timer!r}: use launchd, systemd, cron or none.")
    home, chosen = open_home(), all_timers().get(timer) if timer else usual_timer()
    changes = list(plan_install(home, EVENTS, chosen, warn))
    if not chosen and not timer:
        warn("Warning: found no launchd, systemd or cron. Have something run `learnings daily` hourly.")
    if chosen and (dropped := dropped_variables()):
        warn(
            f"Warning: the timer does not get {', '.join(dropped)}. Put settings in config.toml, "
            f"and a key behind api_key_command."
        )
    if not _show_and_confirm(changes, dry_run, yes):
        return
    with home.writing():
        for change in changes:
            change.make()
    say("Installed. New sessions are captured." if changes else "It is all installed already.")
    if any(change.what.startswith("Hooks for Codex") for change in changes):
        say("Codex runs a hook only once you trust it: open `/hooks` there.")
    say("`learnings catch-up` takes in earlier sessions, and `learnings doctor` checks the set-up.")


def uninstall(dry_run: DryRun = False, yes: Yes = False) -> None:
    """Take out what `install` added. Your archive stays."""
    home = open_home()
    changes = list(plan_uninstall(home))
    if _show_and_confirm(changes, dry_run, yes):
        for change in changes:
            change.make()
        remove_receipt(home.paths)
        say(
            f"Uninstalled. Your data is still in {home.paths.folder}." if changes else "Nothing is installed."
        )


def _show_and_confirm(changes: list[Change], dry_run: bool, yes: bool) -> bool:
    """Print the changes, and return whether to make them. It asks only at a terminal."""
    for change in changes:
        say("\n  ".join([f"{change.what}:", *change.lines]) + "\n")
    if dry_run or (
        changes and not yes and sys.stdin.isatty() and not typer.confirm("Make these changes?", True)
    ):
        say("Nothing was changed.")
        return False
    return True
