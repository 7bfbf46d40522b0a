"""Reads what is new in the transcripts into the digests, and finds each session's project."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from learnings_assets.domain.text.strings import plural
from learnings_assets.git import GitError
from learnings_assets.home.home import Home
from learnings_assets.home.run_report import RunReport
from learnings_assets.parallel import ProcessPool
from learnings_assets.pipeline.forget.apply_tombstones import apply_tombstones
from learnings_assets.pipeline.published import pull
from learnings_assets.pipeline.rollups.restate import restate_blanked
from learnings_assets.pipeline.sessions.projects import name_projects
from learnings_assets.pipeline.sessions.unread import all_transcripts, unread_transcripts
from learnings_assets.transcripts.digests.store import Digest, Digests
from learnings_assets.transcripts.read_ahead import read_ahead
from learnings_assets.transcripts.source import Batch, Transcript

_CLOCK_SLACK_SECONDS = 300


def capture(home: Home) -> list[Digest]:
    """Take in what is new elsewhere and on this machine, and return the digests that grew."""
    with home.writing():
        capture_remotely(home)
        return capture_locally(home)


def capture_remotely(home: Home) -> None:
    """Pull the archive, collect finished batches, and carry out what other machines have forgotten."""
    try:
        pull(home)
    except GitError as error:
        home.report.warnings.append(
            f"The archive could not be pulled, so this run may lack other machines' work: {error}"
        )
    home.model.collect_batches()
    apply_tombstones(home)
    restate_blanked(home)


def capture_locally(home: Home, handed: Sequence[Path] = ()) -> list[Digest]:
    """Read this machine's transcripts and name their projects. Return the digests that grew."""
    grown = read_transcripts(home, handed)
    name_projects(home, grown)
    return grown


def read_transcripts(home: Home, handed: Sequence[Path] = ()) -> list[Digest]:
    """Read the transcripts' new lines into the digests, and return the digests that grew."""
    began = int(home.clock.now().timestamp())
    found = all_transcripts(home.paths, home.settings, home.report, handed)
    home.report.tally["transcripts found"] = len(found)
    with home.digests.open() as digests:
        sizes = {digest.session_id: digest.size for digest in digests.all()}
        with home.database.tables() as tables:
            unread = unread_transcripts(home.settings, tables, digests, found, will_read=True)
        if unread:
            digests.note_beginning(min(transcript.began_at() for transcript in unread))
        _read_all(home.report, home.pool, digests, unread)
        if (last := digests.scanned_at) and last > began + _CLOCK_SLACK_SECONDS:
            home.report.warnings.append(
                "The clock is earlier than at the last run. Sessions of later days wait until it gets there."
            )
        digests.set_scanned_at(began)
        return [digest for digest in digests.all() if digest.size != sizes.get(digest.session_id)]


def _read_all(report: RunReport, pool: ProcessPool, digests: Digests, unread: list[Transcript]) -> None:
    cursors = {transcript: digests.cursor(transcript) for transcript in unread}
    tracked = report.track("Reading transcripts", cursors)
    for transcript, batches in zip(tracked, read_ahead(pool, cursors), strict=True):
        with report.attempt(f"read {transcript.name}"):
            _read_one(report, digests, transcript, batches)


def _read_one(report: RunReport, digests: Digests, transcript: Transcript, batches: Iterable[Batch]) -> None:
    try:
        faults, damaged_count = digests.read(transcript, batches)
    except FileNotFoundError:
        if transcript.path.exists():
            raise
        report.warnings.append(f"{transcript.name} was deleted before it could be read.")
        return
    report.tally["transcripts read"] += 1
    if damaged_count:
        report.tally["damaged lines"] += damaged_count
        report.warnings.append(
            f"{transcript.name}: {plural(damaged_count, 'damaged line')} passed over "
            f"(the file's first is line {faults.first_damaged_line}); the rest was read."
        )
    if faults.is_foreign:
        report.warnings.append(f"{transcript.name} is no transcript of a known agent, so it was passed over.")
