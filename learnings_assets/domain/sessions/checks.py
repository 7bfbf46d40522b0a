"""The commands that build, test and lint a project, and which form of each works."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

_MOST_A_PURPOSE = 2
_USUAL = 0.5  # of the sessions that ran the commonest check


class Check(NamedTuple):
    """One run of such a command."""

    session_id: str
    position: int  # in the digest
    day: str
    purpose: str  # build, test, lint or types
    name: str  # up to its subcommand, with all that was put before it
    line: str
    has_passed: bool  # or else it was unable to run, as when a program is missing


def working_commands(checks: Iterable[Check]) -> Iterator[list[Check]]:
    """Yield the passing runs of each command that is worth telling, its usual form last. Give the oldest
    first.

    A form counts from the last time that it was unable to run, and one that is seldom used gives way.
    """
    passes: dict[tuple[str, str], list[Check]] = defaultdict(list)
    for check in checks:
        if check.has_passed:
            passes[check.purpose, check.name].append(check)
        else:
            passes.pop((check.purpose, check.name), None)

    def use(runs: list[Check]) -> tuple[int, str]:
        return len({run.session_id for run in runs}), runs[-1].day

    most = max((use(runs)[0] for runs in passes.values()), default=0)
    for purpose in ("test", "lint", "types", "build"):
        forms = sorted((runs for key, runs in passes.items() if key[0] == purpose), key=use, reverse=True)
        for runs in forms[:_MOST_A_PURPOSE]:
            is_leading = runs is forms[0] or use(runs)[0] >= max(2, use(forms[0])[0] / 2)
            if is_leading and use(runs)[0] >= _USUAL * most:
                uses = Counter(line for line, _ in {(run.line, run.session_id) for run in runs})
                yield sorted(runs, key=lambda run: (uses[run.line], -len(run.line)))
