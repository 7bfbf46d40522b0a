"""Simulates histories with and without a planted effect, and counts what the holdout's comparison claims."""

import random
from collections.abc import Iterator
from dataclasses import dataclass

from learnings_assets.domain.evaluation.effect import Comparison, Fix, Trial, compare

SESSIONS_A_WEEK = 140
FIXES = [Fix(f"fix{number}", f"project{number % 4}", 0) for number in range(12)]


@dataclass(frozen=True)
class Truth:
    """What memory multiplies the chance of an error, and the tool calls to recover, by."""

    recurrence: float = 1
    recovery: float = 1


def history(seed: int, weeks: int, truth: Truth) -> list[Trial]:
    """Hard on purpose: projects differ, errors fade and get cheaper by themselves, recoveries have a long
    tail or never end, and the holdout shrinks after four weeks."""
    dice, trials = random.Random(seed), []
    for number in range(weeks * SESSIONS_A_WEEK):
        week, project = number / SESSIONS_A_WEEK, dice.randrange(4)
        share, fading = 0.5 if week < 4 else 0.2, 0.5 + 0.5 * 0.8**week
        is_withheld = dice.random() < share
        felt = Truth() if is_withheld else truth
        errors = {
            fix.id: None
            if dice.random() < 0.1
            else 1 + round(dice.lognormvariate(2, 0.8) * fading * felt.recovery)
            for fix in FIXES[project::4]
            if dice.random() < 0.03 * (1 + project) * fading * felt.recurrence
        }
        trials.append(Trial(f"project{project}", 1 + number, errors, True, is_withheld, share))
    return trials


def weekly_looks(trials: list[Trial]) -> Iterator[tuple[Comparison, Comparison]]:
    return (compare(FIXES, trials[:end]) for end in range(SESSIONS_A_WEEK, len(trials) + 1, SESSIONS_A_WEEK))


def ever_claims(trials: list[Trial]) -> bool:
    return any(one.finding in ("helps", "harms") for look in weekly_looks(trials) for one in look)


def main(runs: int = 400) -> None:
    wrong = sum(ever_claims(history(seed, 52, Truth())) for seed in range(runs))
    print(f"No effect, looked at weekly for a year: {wrong} of {runs} histories ever get a claim")
    for measure, (name, truth) in enumerate(
        (
            ("Errors come back half as often", Truth(recurrence=0.5)),
            ("Recovery is halved", Truth(recovery=0.5)),
        )
    ):
        for weeks in (4, 13, 26, 52):
            found = sum(
                compare(FIXES, history(s, weeks, truth))[measure].finding == "helps" for s in range(runs)
            )
            print(f"{name}, after {weeks} weeks: found in {found / runs:.0%}")


if __name__ == "__main__":
    main()
