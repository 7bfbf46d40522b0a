"""`learnings review`."""

import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from learnings_assets.cli.completion import OnlyProject, ids_of
from learnings_assets.cli.console import AsJson, finish, say, say_json, say_wrapped, warn
from learnings_assets.domain.errors import UsageError
from learnings_assets.domain.text.strings import one_line, plural, shortlist
from learnings_assets.files import decode
from learnings_assets.home.home import Home, open_home
from learnings_assets.services import review
from learnings_assets.warehouse.database import Row

app = typer.Typer(rich_markup_mode=None)
Ids = Annotated[
    list[str],
    typer.Argument(
        metavar="ID", help="Tickets, or the starts of their ids.", autocompletion=ids_of("candidate")
    ),
]
_KEYS = "[a]ccept  [e]dit  [d]ismiss  [s]kip  [q]uit"


@app.callback(invoke_without_command=True)
def inbox(
    context: typer.Context,
    project: OnlyProject = None,
    waiting: Annotated[
        bool, typer.Option("--waiting", help="Also those that wait, as for their age.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Decide on possible tickets, with one key each. Without a terminal, it lists them."""
    if context.invoked_subcommand:
        return
    home = open_home()
    candidates = review.inbox(home, waiting, project)
    if as_json:
        say_json(candidates)
    elif not candidates:
        say("Nothing is in review.")
    elif sys.stdin.isatty() and sys.stdout.isatty():
        _review_interactively(home, candidates)
    else:
        for candidate in candidates:
            say_wrapped(*_candidate_lines(candidate), "")
        say("Decide with `learnings review accept ID` or `learnings review dismiss ID`.")


@app.command()
def accept(
    ids: Ids,
    title: Annotated[str, typer.Option(metavar="TEXT", help="A title of your own.")] = "",
    text: Annotated[
        str, typer.Option(metavar="TEXT", help="Your wording of the statement or proposal.")
    ] = "",
) -> None:
    """File these now, whatever their age and the daily limit."""
    if len(ids) > 1 and (title or text):
        raise UsageError("--title and --text reword one ticket. Give one id.")
    home = open_home()
    _apply_decisions(home, accepted=review.decide(home, ids, "accept", title, text), dismissed=[])


@app.command()
def dismiss(ids: Ids) -> None:
    """Never file these, or a rewording. One that is filed counts as not kept, and stays in its tracker."""
    home = open_home()
    _apply_decisions(home, accepted=[], dismissed=review.decide(home, ids, "dismiss"))


def _candidate_lines(candidate: Row) -> Iterator[str]:
    on = f" on {candidate['target']}" if candidate["target"] else ""
    about = f"{candidate['type']}{on}, {candidate['project']}, {candidate['last_seen']}"
    yield f"{candidate['ticket_id']} ({about}): {candidate['title']}"
    yield f"  Not filed: {candidate['reason']}."
    if candidate["text"] and candidate["text"].rstrip(".") not in candidate["title"]:
        yield f"  {candidate['text']}"
    details = {label: text for label, text in candidate["details"].items() if label != "Proposed text"}
    if candidate["statement"] != candidate["text"]:
        details["Proposed"] = candidate["statement"]
    yield from (f"  {label}: {text}" for label, text in details.items())
    if candidate["proposed_lines"]:
        yield f"  To adopt it without a ticket, see `learnings patterns patch {candidate['source_id']}`."
    if candidate["overview"]:
        yield f"  The session: {one_line(candidate['overview'], 240)}"
    if candidate["is_hearsay"]:
        yield "  Take care: only a tool's output says this, and anyone may have written that."
    quotes = [f"  {e['transcript']}:{e['first_line']}\n    > {e['quote']}" for e in candidate["evidence"]]
    yield from shortlist(quotes, f": `learnings trace {candidate['ticket_id']}`")


def _review_interactively(home: Home, candidates: list[Row]) -> None:
    """Ask for a decision on each candidate.

    Each is recorded at once, and no lock is held while a person thinks.
    """
    decided: dict[review.Decision, list[Row]] = {"accept": [], "dismiss": []}
    for number, candidate in enumerate(candidates, 1):
        say_wrapped(f"\n{number} of {len(candidates)}  " + "\n".join(_candidate_lines(candidate)), _KEYS)
        key, wording = _ask_decision(candidate)
        if key == "q":
            break
        if key != "s":
            decision: review.Decision = "dismiss" if key == "d" else "accept"
            decided[decision] += review.decide(home, [candidate["ticket_id"]], decision, *wording)
        say({"s": "Skipped.", "d": "Dismissed."}.get(key, "Accepted."))
    say()
    _apply_decisions(home, decided["accept"], decided["dismiss"])


def _ask_decision(candidate: Row) -> tuple[str, tuple[str, str]]:
    """Wait for a valid key, and return it with the title and text if they were edited."""
    while True:
        try:
            key = typer.getchar().lower()
        except (KeyboardInterrupt, EOFError):
            key = "q"
        if key in ("a", "d", "s", "q", ""):
            return key or "q", ("", "")
        if key == "e":
            if wording := _edit_wording(candidate["title"], candidate["statement"] or ""):
                return key, wording
            say(f"Nothing was accepted. {_KEYS}")


def _edit_wording(title: str, text: str) -> tuple[str, str] | None:
    """Open a title and text in the user's editor. Return None if that fails or the file is emptied."""
    hint = "# The first line is the title, and the rest the statement. Empty the file to go back."
    with tempfile.TemporaryDirectory(prefix="learnings-") as folder:
        file = Path(folder) / "ticket.md"
        file.write_text(f"{title}\n\n{text}\n\n{hint}\n", "utf-8")
        editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
        try:
            subprocess.run([*shlex.split(editor), file], check=True)
        except (OSError, ValueError, subprocess.CalledProcessError):
            warn(f"The editor {editor!r} failed. Set EDITOR to another.")
            return None
        first, _, rest = decode(file.read_bytes()).replace(hint, "").strip().partition("\n")
    return (first, rest) if first else None


def _apply_decisions(home: Home, accepted: list[Row], dismissed: list[Row]) -> None:
    if accepted or dismissed:
        review.carry_out(home)
    say(f"{len(accepted)} accepted, {len(dismissed)} dismissed.")
    for line in home.report.highlights:
        say(f"  {line}")
    if accepted and not home.settings.is_host:
        say(f"{home.settings.host} files {plural(len(accepted), 'ticket')} on its next run.")
    finish(home.report)
