"""`learnings memory effect`."""

from typing import Annotated

import msgspec
import typer

from learnings_assets.cli.console import AsJson, say, say_json
from learnings_assets.domain.effect import Course, Effect, Fix, Tally
from learnings_assets.domain.effect_text import (
    NO_HOLDOUT,
    NO_PROOF,
    NONE_TOLD,
    holdout_findings,
    recovery,
    recurrences,
)
from learnings_assets.domain.text import one_line, plural
from learnings_assets.pipeline.curate import chosen_project
from learnings_assets.pipeline.home import open_home

_MOST_FIXES = 10


def effect(
    project: Annotated[str | None, typer.Option(metavar="NAME", help="Only this project.")] = None,
    everything: Annotated[bool, typer.Option("--all", help="List every fix.")] = False,
    as_json: AsJson = False,
) -> None:
    """Say whether remembered fixes help: how often their errors came back, and what recovery took."""
    from learnings_assets.pipeline.effect import effect_of_memory

    home = open_home()
    chosen = project and chosen_project(home, project)
    with home.published() as tables:
        found = effect_of_memory(home, tables, chosen)
    if as_json:
        holdout = {"recurrence": found.recurrence, "recovery": found.recovery}
        fixes = list(map(_row, found.fixes))
        say_json({"holdout": msgspec.to_builtins(holdout), "pooled": _row(found.pooled), "fixes": fixes})
    elif found.fixes:
        _say(found, home.settings.holdout_share, None if everything else _MOST_FIXES)
    else:
        say("Too little data: no fix for an error is remembered yet.")


def _row(course: Course) -> dict[str, object]:
    def told(tally: Tally) -> dict[str, object]:
        return msgspec.structs.asdict(tally) | {"median_calls": tally.median_calls}

    named = {name: getattr(course.fix, name) for name in ("id", "project", "text") if course.fix}
    return named | {
        "has_enough_data": course.has_enough_data,
        "before": told(course.before),
        "after": told(course.after),
    }


def _say(found: Effect, holdout_share: float, limit: int | None) -> None:
    if holdout_share or found.recurrence.withheld_count:
        say("With memory and without, as the holdout drew them:")
        for name, finding, figures in holdout_findings(found):
            say(f"  {name}: {finding}.\n    {figures}")
    else:
        say(NO_HOLDOUT)
    say("\nBefore and after sessions were first told of a fix:")
    pooled = [found.pooled] if found.pooled.after.session_count else []
    for course in (*pooled, *found.fixes[:limit]):
        say(f"  {_name(course.fix)}{'' if course.has_enough_data else ' (too little data)'}")
        for label, tally in (("Before", course.before), ("After", course.after)):
            facts = [f"sessions in which it came back: {recurrences(tally)}"] * bool(tally.session_count)
            facts += [f"tool calls to recover: {recovery(tally)}"] * bool(tally.recoveries)
            if facts:
                say(f"    {label}, {'; '.join(facts)}")
    if limit and (rest := len(found.fixes[limit:])):
        say(f"… and {plural(rest, 'more fix', 'more fixes')}; `--all` lists them.")
    say(NO_PROOF if pooled else NONE_TOLD)


def _name(fix: Fix | None) -> str:
    return f"{fix.id} ({fix.project}) {one_line(fix.text, 90)}" if fix else "All that were told"
