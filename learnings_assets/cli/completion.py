"""Completes values for the shell. It reads the snapshot, and never writes, waits or complains."""

from collections.abc import Callable
from contextlib import suppress
from typing import Annotated, get_args

import typer

from learnings_assets.domain.errors import LearningsError
from learnings_assets.domain.text.strings import one_line, printable
from learnings_assets.home.home import open_home
from learnings_assets.settings import AnalystName
from learnings_assets.warehouse.database import Warehouse


def ids_of(*nouns: str) -> Callable[[str], list[tuple[str, str]]]:
    """Return a completer of the ids of these kinds. A "candidate" is a ticket that is not filed."""

    def complete(incomplete: str) -> list[tuple[str, str]]:
        with (
            suppress(LearningsError, OSError),
            Warehouse(open_home().paths.snapshot, is_read_only=True) as tables,
        ):
            rows = tables.rows("lookup/select_completions", nouns=list(nouns), start=incomplete)
            # Some shells evaluate what they are offered, so a transcript's text keeps its words alone.
            return [
                (row["id"], _shell_safe(row["about"] or ""))
                for row in rows
                if _shell_safe(row["id"]) == row["id"]
            ]
        return []

    return complete


def _shell_safe(text: str) -> str:
    return one_line("".join(c if c.isalnum() or c in "-_." else " " for c in printable(text)), 60)


def one_of(*choices: str) -> Callable[[], list[str]]:
    """Return a completer of fixed choices."""
    return lambda: list(choices)


PROJECTS, SESSIONS, PERIODS = ids_of("project"), ids_of("session"), ids_of("period")
ANALYSTS = one_of(*get_args(AnalystName))
OnlyProject = Annotated[
    str | None, typer.Option(metavar="NAME", help="Only this project.", autocompletion=PROJECTS)
]
