"""Finds the runs of commands that build, test or lint, with all that was put before them."""

import re
from collections.abc import Iterator, Sequence
from datetime import tzinfo

from learnings_assets.analysts.offline.episodes import shows_a_pass
from learnings_assets.analysts.offline.errors import error_in, was_refused
from learnings_assets.analysts.offline.shell import MAY_CHECK, steps
from learnings_assets.domain.periods import local_day
from learnings_assets.domain.sessions.checks import Check
from learnings_assets.domain.sessions.events import Event

_NOT_FROM_HERE = re.compile(r"""\bcd (?:[/~"'$]|\.\.)|= $""")  # the second is what an array leaves
_ONLY_LISTS = re.compile(r" --?(?:markers|fixtures|collect-only|co|list|list-?[Tt]ests|dry-run)(?![\w-])")
_LONGEST = 300


def checks_in(
    session_id: str, events: Sequence[tuple[int, Event]], folder: str, zone: tzinfo
) -> Iterator[Check]:
    """Yield each check among these events, given with their positions, that passed or was unable to run."""
    results = {event.ref: event for _, event in events if event.kind == "result"}
    for position, call in events:
        result = results.get(call.id) if call.action == "shell" and call.kind == "call" else None
        if not result or not MAY_CHECK.search(call.text[: _LONGEST * 2]):
            continue
        if was_refused(result.text) or "running in background" in result.text[:100]:
            continue
        has_passed = shows_a_pass(call, result)
        if not has_passed and not ((error := error_in(result.text)) and error.nature == "environment"):
            continue
        line = call.text.replace(f"cd {folder} && ", "").replace(f"{folder}/", "") if folder else call.text
        ran = [step for step in steps(line) if step.is_check and not _ONLY_LISTS.search(step.text)]
        for step in ran if has_passed else ran[:1]:
            if len(step.whole) <= _LONGEST and not _NOT_FROM_HERE.search(step.launcher):
                verb = step.name.rpartition(" ")[2]
                name = step.launcher + step.text[: step.text.find(verb) + len(verb)]
                day = str(local_day(call.at, zone))
                yield Check(session_id, position, day, step.purpose, name, step.whole, has_passed)
