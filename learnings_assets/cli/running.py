"""Commands that write. Dagster takes a second to import, so it is imported only where it is used."""

import shlex
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from learnings_assets.cli.completion import ANALYSTS, PERIODS
from learnings_assets.cli.console import finish, progress, say
from learnings_assets.cli.outcome import report_run
from learnings_assets.cli.scale import require_extra
from learnings_assets.domain.errors import UsageError
from learnings_assets.domain.periods import Period
from learnings_assets.domain.text.redaction import redact
from learnings_assets.domain.text.strings import plural
from learnings_assets.home.home import Home, open_home
from learnings_assets.pipeline.plan import Backfill
from learnings_assets.pipeline.published import publish
from learnings_assets.pipeline.rollups.restate import restate as restate_periods
from learnings_assets.services import catch_up as catching_up
from learnings_assets.services import setup
from learnings_assets.services.batches import run_in_rounds
from learnings_assets.services.daily import begin_try, finish_round
from learnings_assets.settings import checked

DryRun = Annotated[
    bool, typer.Option("--dry-run", help="Say what would be done and what it would cost, and change nothing.")
]


def run(dry_run: DryRun = False) -> None:
    """Run the nightly once: summaries, items, patterns, rollups and tickets for all that is new."""
    home = open_home()
    _dry_run(home) if dry_run else _run_night(home)


def catch_up(dry_run: DryRun = False) -> None:
    """Capture whatever hooks have missed on this machine, then push. It builds no tickets or rollups."""
    home = open_home()
    if dry_run:
        return _dry_run(home, is_catch_up=True)
    with progress(home.report):
        catching_up.catch_up(home)
    return report_run(home)


def daily() -> None:
    """What the timer runs every hour. Once a day it does `run` on the host, and `catch-up` elsewhere."""
    home = open_home()
    with home.lock.held():
        name = begin_try(home)
    if name:
        say(f"{home.clock.now().astimezone(home.settings.zone):%Y-%m-%d %H:%M}")
        (run if home.settings.is_host else catch_up)()
        finish_round(home, name)


def _run_night(home: Home, chosen: Backfill | None = None) -> None:
    with progress(home.report):
        from learnings_assets.defs.start import start_night

        if chosen and chosen.is_batched:
            run_in_rounds(home, chosen.is_forced, lambda: start_night(home, chosen))
        else:
            start_night(home, chosen)
    report_run(home)


def _dry_run(home: Home, chosen: Backfill | None = None, is_catch_up: bool = False) -> None:
    from learnings_assets.cli.plan import report_plan
    from learnings_assets.services.dry_run import dry_run

    with progress(home.report):
        found = dry_run(home, chosen, is_catch_up)
    report_plan(home.settings, home.report, found)


def backfill(
    first: Annotated[str, typer.Option("--from", metavar="DATE", help="The first day, such as 2026-03-02.")],
    last: Annotated[
        str, typer.Option("--to", metavar="DATE", help="The last day. Both may also be periods.")
    ],
    force: Annotated[
        bool, typer.Option("--force", help="Summarize again, and restate sealed rollups.")
    ] = False,
    batch: Annotated[
        bool, typer.Option("--batch", help="With claude-api: summarize at half price, waiting up to a day.")
    ] = False,
    shards: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, help="Have `scale-worker`s summarize, in so many shards."),
    ] = None,
    dry_run: DryRun = False,
) -> None:
    """Build the partitions of some days, with the weeks, months and years that hold them."""
    chosen, home = Backfill.between(first, last, force, batch, shards or 0), open_home()
    if batch and home.settings.analyst != "claude-api":
        raise UsageError(f"--batch needs the claude-api analyst, and yours is {home.settings.analyst}.")
    if shards and not dry_run:
        require_extra()
        from learnings_assets.defs.scale import require_workers

        require_workers()
    _dry_run(home, chosen) if dry_run else _run_night(home, chosen)


def demo(
    folder: Annotated[
        Path | None, typer.Option("--home", help="An empty or new folder for it. Default: a temporary one.")
    ] = None,
) -> None:
    """Run the real pipeline on a made-up history, in a scratch home. Your own data is not touched."""
    from learnings_assets.cli.tour import say_tour

    home = setup.demo_home(folder.absolute() if folder else Path(tempfile.mkdtemp(prefix="learnings-demo-")))
    _run_night(home)
    say_tour(home)
    say("\nFor those commands to read the demo, first:")
    say(f"  export LEARNINGS_HOME={shlex.quote(str(home.paths.folder))}")
    if not shutil.which("learnings"):
        say(f'  export PATH={shlex.quote(str(Path(sys.executable).parent))}:"$PATH"')
    say("To go back to your own history:\n  unset LEARNINGS_HOME")


def init(
    remote: Annotated[
        str | None, typer.Option(metavar="URL", help="A git remote to push to, or to join.")
    ] = None,
    analyst: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="Who reads the sessions: offline, claude-api or claude-cli.",
            autocompletion=ANALYSTS,
        ),
    ] = None,
    timezone: Annotated[str | None, typer.Option(metavar="ZONE", help="Such as Europe/Berlin.")] = None,
    machine: Annotated[str | None, typer.Option(metavar="NAME", help="This machine's name.")] = None,
    host: Annotated[
        str | None, typer.Option(metavar="NAME", help="The machine that runs the nightly.")
    ] = None,
    alias: Annotated[
        list[str] | None,
        typer.Option(metavar="OLD=NEW", help="Merge one project into another, or rename it."),
    ] = None,
) -> None:
    """Set up a home, or change its main settings. Optional: `run` sets one up by itself."""
    given = {"analyst": analyst, "timezone": timezone, "machine": machine, "host": host}
    chosen = {
        name: checked(name, value, f"--{name}", UsageError)
        for name, value in given.items()
        if value is not None
    }
    home = open_home()
    if alias:
        added = {old.strip(): new.strip() for old, _, new in (pair.partition("=") for pair in alias)}
        merged = {old: added.get(new, new) for old, new in home.settings.aliases.items()} | added
        chosen["aliases"] = checked("aliases", merged, "--alias", UsageError)
    home = setup.initialize(home, remote, chosen)
    settings = home.settings
    role = "the nightly host" if settings.is_host else f"captures for {settings.host}"
    say(f"Home: {home.paths.folder}\nMachine: {settings.machine} ({role})")
    say(f"Analyst: {settings.analyst}\nTime zone: {settings.timezone}")
    say(f"Remote: {redact(home.repository.remote or 'none')}")
    say(f"Next: `learnings install`, and `learnings {'run' if settings.is_host else 'catch-up'}`.")
    finish(home.report)


def restate(
    period: Annotated[
        str | None,
        typer.Argument(help="Such as 2026-03-02, 2026-W10, 2026-03 or 2026.", autocompletion=PERIODS),
    ] = None,
    late: Annotated[bool, typer.Option("--late", help="Every sealed period that has late data.")] = False,
) -> None:
    """Write the next revision of a sealed rollup, and of those above it. Earlier revisions stay."""
    if (period is None) != late:
        raise UsageError("Give either a period, such as 2026-03-02, or --late.")
    chosen = None if period is None else Period.parse(period)
    home = open_home()
    home.paths.require_archive()
    with progress(home.report), home.writing():
        restate_periods(home, chosen)
        publish(home)
    say("\n".join(home.report.highlights) or "Nothing was restated.")
    finish(home.report)


def rebuild() -> None:
    """Rebuild the database from the archive. No analyst is asked and no ticket is filed."""
    home = open_home()
    with progress(home.report):
        setup.rebuild(home)
    with home.published() as tables:
        totals, faults = tables.rows("status/count_everything")[0], tables.rows("warehouse/select_faults")
    loaded = ", ".join(plural(totals[f"{noun}s"], noun) for noun in ("session", "item", "rollup"))
    say(f"Rebuilt {home.paths.database} from the archive: {loaded}.")
    finish(home.report, faults)
