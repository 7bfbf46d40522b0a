"""`learnings eval`."""

from typing import Annotated

import msgspec
import typer
from msgspec.structs import replace

from learnings_assets.cli.completion import ANALYSTS
from learnings_assets.cli.console import AsJson, finish, progress, say, say_json
from learnings_assets.domain.errors import UsageError
from learnings_assets.domain.text.strings import dollars, plural
from learnings_assets.home.home import open_home
from learnings_assets.services.evaluate import evaluate
from learnings_assets.settings import checked


def score(
    analyst: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="offline, claude-api or claude-cli. Default: yours.", autocompletion=ANALYSTS
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Score an analyst on bundled, made-up sessions. Claude's calls count against today's budget."""
    home = open_home()
    if analyst is not None:
        chosen = checked("analyst", analyst, "--analyst", UsageError)
        if chosen != "offline":
            with home.writing():  # first, or a new home would keep the choice for its nights
                pass
        home.use_settings(replace(home.settings, analyst=chosen))
    with progress(home.report):
        found = evaluate(home)
    if as_json:
        say_json(msgspec.to_builtins(found))
    elif found.scored_count:
        scores = found.scores
        who = (
            f"{found.analyst} ({found.model}, prompt {found.prompt_version})"
            if found.model
            else found.analyst
        )
        say(f"{who} on {found.scored_count} of {found.session_count} model-labelled sessions\n")
        say(f"{'kind':<12}{'expected':>9}{'found':>7}{'matched':>9}{'precision':>11}{'recall':>8}")
        for row in scores.kinds:
            precision, recall = (
                "-" if share is None else f"{share:.0%}" for share in (row.precision, row.recall)
            )
            counts = f"{row.expected_count:>9}{row.found_count:>7}{row.matched_count:>9}"
            say(f"{row.kind:<12}{counts}{precision:>11}{recall:>8}")
        say(f"\nTraps sprung: {len(scores.sprung)} of {scores.trap_count}")
        for trap in scores.sprung:
            say(f"  {trap}")
        say(f"Cost: {dollars(found.cost_usd)} in {plural(found.call_count, 'call')}")
        say("`--json` also lists the items that were missed or not expected.")
    finish(home.report)
