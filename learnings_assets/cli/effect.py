"""`learnings memory effect`."""

from collections.abc import Iterator
from typing import Annotated

import msgspec
import typer
from msgspec.structs import asdict

from learnings_assets.cli.completion import OnlyProject
from learnings_assets.cli.console import AsJson, say_json, say_wrapped
from learnings_assets.domain.evaluation.effect import Course, Effect, Tally
from learnings_assets.domain.evaluation.effect_text import (
    NO_HOLDOUT,
    NO_PROOF,
    before_and_after,
    holdout_findings,
    nothing_to_compare,
)
from learnings_assets.domain.text.strings import one_line, plural
from learnings_assets.home.home import open_home
from learnings_assets.services.lookup import chosen_project

_MOST_FIXES = 10


def effect(
    project: OnlyProject = None,
    everything: Annotated[bool, typer.Option("--all", help="List every fix.")] = False,
    as_json: AsJson = False,
) -> None:
    """Say whether remembered fixes help."""
    from learnings_assets.services.effect import effect_of_memory

    home = open_home()
    chosen = project and chosen_project(home, project)
    with home.published() as tables:
        found = effect_of_memory(home, tables, chosen)
    if as_json:
        holdout = {"recurrence": found.recurrence, "recovery": found.recovery}
        fixes = list(map(_course_row, found.fixes))
        say_json(
            {"holdout": msgspec.to_builtins(holdout), "pooled": _course_row(found.pooled), "fixes": fixes}
        )
        return
    if why_not := nothing_to_compare(found):
        say_wrapped(why_not)
    if not why_not or (everything and found.fixes):
        say_wrapped(*_lines(found, home.settings.holdout_share, None if everything else _MOST_FIXES))


def _course_row(course: Course) -> dict[str, object]:
    def tally_row(tally: Tally) -> dict[str, object]:
        return asdict(tally) | {"median_calls": tally.median_calls}

    named = {name: getattr(course.fix, name) for name in ("id", "project", "error", "remedy") if course.fix}
    return named | {
        "told_count": course.told_count,
        "has_enough_data": course.has_enough_data,
        "before": tally_row(course.before),
        "after": tally_row(course.after),
    }


def _lines(found: Effect, holdout_share: float, limit: int | None) -> Iterator[str]:
    if holdout_share or found.recurrence.withheld_count:
        yield "With memory and without, as the holdout drew them:"
        for name, finding, figures in holdout_findings(found):
            yield f"  {name}: {finding}.\n    {figures}"
    else:
        yield NO_HOLDOUT
    yield f"\n{NO_PROOF}"
    for course in (found.pooled, *found.fixes[:limit]):
        fix = course.fix
        name = f"{fix.id} ({fix.project}): {one_line(fix.error, 120)}" if fix else "All fixes together"
        little = "" if course.has_enough_data else "; too little data"
        yield f"  {name}\n    Told {plural(course.told_count, 'time')}{little}"
        yield from (f"    {label}: {facts}" for label, facts in before_and_after(course))
    if limit and (rest := len(found.fixes[limit:])):
        yield f"… and {plural(rest, 'more fix', 'more fixes')}; `--all` lists them."
