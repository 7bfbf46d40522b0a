"""Finds what recurs in this machine's digests, and records its occurrences in the ledger.

Only what has recurred reaches the archive. The other signs stay on this machine, in a file that can be lost.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import tzinfo
from functools import partial

import msgspec
from msgspec.structs import replace

from learnings_assets.analysts.offline.frictions.instructions import alike
from learnings_assets.analysts.offline.frictions.signs import signs_in
from learnings_assets.domain.ledger import Occurrence
from learnings_assets.domain.periods import local_day
from learnings_assets.domain.sessions.session import Evidence
from learnings_assets.domain.sessions.turns import in_order, standing
from learnings_assets.domain.text.redaction import redact
from learnings_assets.domain.text.strings import fingerprint, one_line
from learnings_assets.files import write_atomically
from learnings_assets.home.home import Home
from learnings_assets.home.paths import Paths
from learnings_assets.pipeline.sessions.echoes import without_recollection
from learnings_assets.pipeline.sessions.pending import survey
from learnings_assets.transcripts.digests.store import Digest, read_windows

_FILE = "memory/.signs"
_Signs = dict[str, tuple[int, list[Occurrence]]]  # by session, with the size of the digest that was read


def record_occurrences(home: Home) -> None:
    """Record the new occurrences of each friction that enough sessions have had, here or elsewhere."""
    with home.writing():
        with home.database.tables() as tables:
            projects = {r["session_id"]: r["project"] for r in tables.rows("memory/select_session_projects")}
            scripted = set(tables.column("changes/select_scripted_sessions"))
            digests = [digest for digest in survey(home, tables) if digest.session_id in projects]
            recorded = tables.select(Occurrence, "patterns/select_occurrences")
        kept: _Signs = {}
        with suppress(OSError, msgspec.DecodeError):
            kept = msgspec.msgpack.decode((home.paths.folder / _FILE).read_bytes(), type=_Signs)
        if not (grown := [d for d in digests if kept.get(d.session_id, (0,))[0] != d.size]):
            return
        costs = [digest.size for digest in grown]
        jobs = [(digest, projects[digest.session_id]) for digest in grown]
        results = home.pool.map(partial(_signs_of, home.paths, home.settings.zone), jobs, costs)
        for digest, result in zip(home.report.track("Looking for what recurs", grown), results, strict=True):
            with home.report.attempt(f"look for what recurs in session {digest.session_id}"):
                kept[digest.session_id] = digest.size, result.result()
        kept = {d.session_id: kept[d.session_id] for d in digests if d.session_id in kept}
        signs = [sign for name, (_, held) in kept.items() for sign in held if name not in scripted]
        home.ledger.record(recurring(signs, recorded, home.settings.pattern_sessions))
        write_atomically(home.paths.folder / _FILE, msgspec.msgpack.encode(kept))


def _signs_of(paths: Paths, zone: tzinfo, job: tuple[Digest, str]) -> list[Occurrence]:
    digest, project = job
    found = []
    for window in read_windows(paths.digests, digest):
        events = without_recollection(standing(in_order(window)), paths.folder)
        for sign in signs_in(events, digest.place.folder if digest.place else ""):
            cited = Evidence.of(sign.event, sign.quote)
            # Each project has its own checks and files.
            scope = f"@{fingerprint(project, length=6)}" * (
                sign.kind == "late_check" or sign.key.startswith("missing ")
            )
            key = sign.key and f"{sign.kind}{scope} {sign.key}"
            facts = digest.session_id, project, local_day(sign.event.at, zone), sign.kind, key, sign.text
            where = cited.transcript, cited.first_line, cited.quote
            found.append(Occurrence("", *facts, *where, 1, one_line(sign.remedy, 240), sign.signature))
    return found


def recurring(
    signs: Sequence[Occurrence], recorded: Sequence[Occurrence], least: int
) -> Iterator[Occurrence]:
    """Yield an occurrence for each session and day with a friction of `least` sessions, if it is news."""
    known = {one.occurrence_id: one.turns for one in recorded}
    groups: dict[str, list[Occurrence]] = defaultdict(list)
    for one in (*recorded, *signs):
        if one.kind != "instruction":
            groups[one.key].append(one)
    said = [one for one in (*recorded, *signs) if one.kind == "instruction"]
    taken = {(one.session_id, one.text): one.key for one in said if one.key}
    for places in alike([(one.text, one.session_id) for one in said], least):
        members = [said[place] for place in places]
        key = members[0].key or f"instruction {fingerprint(members[0].session_id, members[0].text)}"
        groups[key] += (one for one in members if taken.get((one.session_id, one.text), key) == key)
    for key, members in groups.items():
        is_known, days = bool(members and members[0].occurrence_id), {one.day for one in members}
        # What the agent meets on one day only belongs to that day's work.
        is_passing = len(days) == 1 and key.startswith(("late_check", "lookup", "error lint"))
        if is_known or (len({one.session_id for one in members}) >= least and not is_passing):
            own = defaultdict(list)
            for one in (one for one in members if not one.occurrence_id):
                own[one.session_id, one.day].append(one)
            for (session_id, day), same in own.items():
                name = f"occ-{fingerprint(session_id, day, key)}"
                if (turns := len({(one.transcript, one.first_line) for one in same})) <= known.get(name, 0):
                    continue
                first = next((one for one in same if one.remedy), same[0])
                texts = {
                    field: redact(getattr(first, field)) for field in ("text", "quote", "remedy", "signature")
                }
                yield replace(first, occurrence_id=name, key=redact(key), turns=turns, **texts)
