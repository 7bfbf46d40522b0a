"""Prints how a run has ended, and sets the exit status."""

from learnings_assets.cli.console import say, warn_and_exit
from learnings_assets.home.home import Home
from learnings_assets.services.outcome import outcome_of


def report_run(home: Home) -> None:
    """Print what a run has done, and exit 1 if an error left work undone."""
    with home.published() as tables:
        outcome = outcome_of(home, tables)
    say("\n".join(outcome.lines))
    warn_and_exit(outcome.notices, outcome.failures)
