"""Reads what is new in the transcripts into the digests, and finds each session's project."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from learnings_assets.domain.ledger import Naming
from learnings_assets.domain.projects import Checkout, Projects, normal_path
from learnings_assets.domain.sessions.events import Place
from learnings_assets.domain.text.strings import plural
from learnings_assets.git import GitError
from learnings_assets.home.home import Home
from learnings_assets.home.run_report import describe
from learnings_assets.parallel import ProcessPool
from learnings_assets.pipeline.forget.apply_tombstones import apply_tombstones
from learnings_assets.pipeline.published import pull
from learnings_assets.pipeline.rollups.build import restate_blanked
from learnings_assets.pipeline.sessions.exclusion import Exclusion
from learnings_assets.repositories.checkouts import likely_checkout, live_checkout
from learnings_assets.transcripts.digests.store import Digest, Digests
from learnings_assets.transcripts.discovery import find_transcripts, transcript_folders
from learnings_assets.transcripts.read_ahead import ReadAhead
from learnings_assets.transcripts.source import Batch, Transcript
from learnings_assets.warehouse.database import Warehouse

_CLOCK_SLACK_SECONDS = 300


def capture(home: Home) -> list[Digest]:
    """Returns the digests that grew."""
    with home.writing():
        capture_remotely(home)
        return capture_locally(home)


def capture_remotely(home: Home) -> None:
    try:
        pull(home)
    except GitError as error:
        home.journal.warnings.append(
            f"The archive could not be pulled, so this run may lack other machines' work: {error}"
        )
    home.collect_batches()
    apply_tombstones(home)
    restate_blanked(home)


def capture_locally(home: Home, handed: Sequence[Path] = ()) -> list[Digest]:
    grown = read_transcripts(home, handed)
    _name_projects(home, grown)
    return grown


def all_transcripts(home: Home, handed: Sequence[Path] = ()) -> list[Transcript]:
    """A transcript that a hook has handed over may be of a client with another config folder."""

    def report(error: OSError) -> None:
        home.journal.warnings.append(f"A transcript or folder cannot be read: {describe(error)}")

    handed = handed if home.settings.read_agent_folders else ()
    found = find_transcripts(transcript_folders(home.settings), report, handed)
    # A folder of transcripts may hold the home, whose digests and ledger are JSONL too.
    ours = (f"{home.folder}/digests/", f"{home.archive}/")
    return [transcript for transcript in found if not transcript.file.startswith(ours)]


def unread_transcripts(
    home: Home,
    tables: Warehouse,
    digests: Digests,
    found: list[Transcript] | None = None,
    will_read: bool = False,
) -> list[Transcript]:
    return Exclusion(home.settings, tables).allowed(
        digests.unread(all_transcripts(home) if found is None else found, will_read)
    )


def read_transcripts(home: Home, handed: Sequence[Path] = ()) -> list[Digest]:
    began = int(home.clock().timestamp())
    found = all_transcripts(home, handed)
    home.journal.tally["transcripts found"] = len(found)
    with home.digests() as digests:
        sizes = {digest.session_id: digest.size for digest in digests.all()}
        with home.tables() as tables:
            unread = unread_transcripts(home, tables, digests, found, will_read=True)
        if unread:
            digests.note_beginning(min(transcript.began_at() for transcript in unread))
        _read_all(home, digests, unread)
        if (last := digests.scanned_at) and last > began + _CLOCK_SLACK_SECONDS:
            home.journal.warnings.append(
                "The clock is earlier than at the last run. Sessions of later days wait until it gets there."
            )
        digests.set_scanned_at(began)
        return [digest for digest in digests.all() if digest.size != sizes.get(digest.session_id)]


def _read_all(home: Home, digests: Digests, unread: list[Transcript]) -> None:
    cursors = {transcript: digests.cursor(transcript) for transcript in unread}
    with ProcessPool() as pool:
        reading = ReadAhead(pool, cursors)
        for transcript in home.journal.track("Reading transcripts", cursors):
            with home.journal.attempt(f"read {transcript.name}"):
                _read(home, digests, transcript, reading.next_batches())


def _read(home: Home, digests: Digests, transcript: Transcript, batches: Iterable[Batch]) -> None:
    try:
        faults, damaged_count = digests.read(transcript, batches)
    except FileNotFoundError:
        if transcript.path.exists():
            raise
        home.journal.warnings.append(f"{transcript.name} was deleted before it could be read.")
        return
    home.journal.tally["transcripts read"] += 1
    if damaged_count:
        home.journal.tally["damaged lines"] += damaged_count
        home.journal.warnings.append(
            f"{transcript.name}: {plural(damaged_count, 'damaged line')} passed over "
            f"(the file's first is line {faults.first_damaged_line}); the rest was read."
        )


def _name_projects(home: Home, grown: list[Digest]) -> None:
    """Looks at each folder now, while it is likeliest to exist, and records what it is."""
    with home.tables() as tables:
        projects = Projects(tables.select(Naming, "transcripts/select_namings"), home.settings.machine)
        exclusion = Exclusion(home.settings, tables)
    named = {naming.folder: naming for naming in projects.here}
    with home.digests() as digests:
        unnamed = [
            digest
            for digest in digests.all()
            if digest.place and normal_path(digest.place.folder) not in named
        ]
    places: dict[str, Place] = {}
    for digest in (digest for digest in [*unnamed, *grown] if not exclusion.covers(digest.place)):
        if digest.place and not (normal_path(digest.place.folder) in places and not digest.place.remote):
            places[normal_path(digest.place.folder)] = digest.place
    live = {
        folder: live_checkout(place.folder)
        for folder, place in home.journal.track("Finding projects", places.items())
    }

    namings = []
    # Folders that say what they are go first: the others are recognised by them.
    for folder in sorted(places, key=lambda folder: not (live[folder] or places[folder].remote)):
        earlier, checkout = named.get(folder), live[folder]
        if earlier and (checkout is None or checkout == Checkout.of(earlier)):
            continue
        checkout = checkout or likely_checkout(places[folder], map(Checkout.of, projects.here))
        namings.append(projects.name(folder, checkout))
    home.record(namings)
