"""Commands that write. Dagster takes a second to import, so it is imported only where it is used."""

import shlex
import shutil
import sys
import tempfile
from datetime import date
from pathlib import Path
from typing import Annotated

import typer

from learnings_assets import idle
from learnings_assets.cli.completion import ANALYSTS, PERIODS
from learnings_assets.cli.console import progress, say
from learnings_assets.cli.outcome import finish, report_plan, report_run
from learnings_assets.cli.scale import require_extra
from learnings_assets.domain.errors import UsageError
from learnings_assets.domain.periods import Period
from learnings_assets.domain.text.redaction import redact
from learnings_assets.domain.text.strings import plural
from learnings_assets.home.home import Home, open_home
from learnings_assets.pipeline.plan import due_periods, pending_periods, periods_between
from learnings_assets.pipeline.published import publish
from learnings_assets.pipeline.rollups import build as rollups
from learnings_assets.pipeline.sessions.batches import summarize_in_batches
from learnings_assets.services import catch_up as pipeline_catch_up
from learnings_assets.services import setup
from learnings_assets.services.daily import begin_try, finish_round
from learnings_assets.services.dry_run import Plan
from learnings_assets.services.dry_run import dry_run as rehearse
from learnings_assets.services.quiet_run import note_recorded, run_quietly
from learnings_assets.settings import checked
from learnings_assets.transcripts.discovery import transcript_folders

DryRun = Annotated[
    bool, typer.Option("--dry-run", help="Say what would be done and what it would cost, and change nothing.")
]


def run(dry_run: DryRun = False) -> None:
    """Run the nightly once: summaries, items, patterns, rollups and tickets for all that is new."""
    home = open_home()
    if dry_run:
        return _rehearse(home, Plan(due_periods))
    _run_nightly(home)
    report_run(home)
    return None


def catch_up(dry_run: DryRun = False) -> None:
    """Capture whatever hooks have missed on this machine, then push. It builds no tickets or rollups."""
    home = open_home()
    if dry_run:
        return _rehearse(home, Plan(pending_periods, is_capture_only=True))
    folders = [str(folder) for folder in transcript_folders(home.settings)]
    day, transcripts = home.today, idle.stamp_of(folders)
    with progress(home.journal):
        pipeline_catch_up.catch_up(home)
    if standing := report_run(home):
        pipeline_catch_up.note_if_idle(home, day, folders, transcripts, standing)
    return None


def daily() -> None:
    """What the timer runs every hour. Once a day it does `run` on the host, and `catch-up` elsewhere."""
    home = open_home()
    with home.locked():
        name = begin_try(home)
    if name:
        say(f"{home.clock().astimezone(home.settings.zone):%Y-%m-%d %H:%M}")
        (run if home.settings.is_host else catch_up)()
        finish_round(home, name)


def _run_nightly(home: Home) -> None:
    with progress(home.journal), home.writing():
        day = home.today
        if run_quietly(home):
            return
        from learnings_assets.defs.instance import open_instance
        from learnings_assets.defs.nightly import run_nightly

        with open_instance(home) as instance:
            run_nightly(home, instance)
        note_recorded(home, day)


def _rehearse(home: Home, plan: Plan) -> None:
    with progress(home.journal):
        found = rehearse(home, plan)
    report_plan(home, found)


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
    span: tuple[date, date] = Period.parse(first).start, Period.parse(last).end
    if span[0] > span[1]:
        raise UsageError(f"--from {first} is after --to {last}. Swap them.")
    if batch and shards:
        raise UsageError("--batch leaves nothing for workers to do. Give either it or --shards.")
    home = open_home()
    if batch and home.settings.analyst != "claude-api":
        raise UsageError(f"--batch needs the claude-api analyst, and yours is {home.settings.analyst}.")
    if dry_run:
        return _rehearse(
            home, Plan(lambda at, tables: periods_between(at, tables, *span, force), force, batch)
        )
    with progress(home.journal):
        if batch and not summarize_in_batches(home, *span, force):
            report_run(home)
            return None
        if shards:
            require_extra()
            from learnings_assets.defs.scale import summarize_on_workers

            summarize_on_workers(home, *span, force, shards)
        from learnings_assets.defs.instance import open_instance
        from learnings_assets.defs.nightly import run_backfill

        with home.writing(), open_instance(home) as instance:
            run_backfill(home, instance, *span, force, is_summarized=batch)
    report_run(home)
    return None


def demo(
    folder: Annotated[
        Path | None, typer.Option("--home", help="An empty or new folder for it. Default: a temporary one.")
    ] = None,
) -> None:
    """Run the real pipeline on a made-up history, in a scratch home. Your own data is not touched."""
    home = setup.demo_home(folder.absolute() if folder else Path(tempfile.mkdtemp(prefix="learnings-demo-")))
    _run_nightly(home)
    report_run(home)
    say("\nFor those commands to read the demo, first:")
    say(f"  export LEARNINGS_HOME={shlex.quote(str(home.folder))}")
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
) -> None:
    """Set up a home, or change its main settings. Optional: `run` sets one up by itself."""
    given = {"analyst": analyst, "timezone": timezone, "machine": machine, "host": host}
    chosen = {
        name: checked(name, value, f"--{name}", UsageError)
        for name, value in given.items()
        if value is not None
    }
    home = setup.initialize(open_home(), remote, chosen)
    settings = home.settings
    role = "the nightly host" if settings.is_host else f"captures for {settings.host}"
    say(f"Home: {home.folder}\nMachine: {settings.machine} ({role})")
    say(f"Analyst: {settings.analyst}\nTime zone: {settings.timezone}")
    say(f"Remote: {redact(home.repository.remote or 'none')}")
    say(f"Next: `learnings install`, and `learnings {'run' if settings.is_host else 'catch-up'}`.")
    finish(home)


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
    home.require_archive()
    with progress(home.journal), home.writing():
        rollups.restate(home, chosen)
        publish(home)
    say("\n".join(home.journal.highlights) or "Nothing was restated.")
    finish(home)


def rebuild() -> None:
    """Rebuild the database from the archive. No analyst is asked and no ticket is filed."""
    home = open_home()
    with progress(home.journal):
        setup.rebuild(home)
    with home.published() as tables:
        totals, faults = tables.rows("status/count_everything")[0], tables.rows("warehouse/select_faults")
    loaded = ", ".join(plural(totals[f"{noun}s"], noun) for noun in ("session", "item", "rollup"))
    say(f"Rebuilt {home.database} from the archive: {loaded}.")
    finish(home, faults)
