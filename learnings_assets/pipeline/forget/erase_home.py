"""Takes forgotten sessions out of all that one machine keeps beside the archive.

A file that was derived from the archive is deleted and made again: an edit would leave free pages behind.
"""

import json
import re
import shutil
import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from pathlib import Path

from learnings_assets.analysts.claude.replies import Replies
from learnings_assets.archive.sessions import is_named_after
from learnings_assets.domain.forgetting import Scope, any_of, periods_of
from learnings_assets.domain.ledger import Tombstone
from learnings_assets.files import TEMPORARY_SUFFIX, bundled, decode_as_saved, write_atomically
from learnings_assets.home.database import Database
from learnings_assets.home.home import Home
from learnings_assets.home.run_report import LEFT_UNDONE
from learnings_assets.pipeline.memory.refresh import refresh_memory
from learnings_assets.recall import log, options

_TOPICS = re.compile(rb'"topics": \[(?:"(?:[^"\\\n]|\\.)*+"(?:, )?)*+\]')
_TEXT_FIELDS = ("message", "user_message", "description", "stack", "metadata", "metadata_entries")


def erase_home(home: Home, tombstones: Sequence[Tombstone]) -> None:
    """Clear logs and set-aside files of forgotten sessions, and rebuild the database and memory."""
    folder = home.paths.folder
    _erase_set_aside(folder, tombstones)
    _blank_dagster_events(folder / "dagster" / "history")
    _blank_topics(folder)
    for file in [*folder.glob("*.log"), *folder.glob("dagster/*.log")]:
        file.write_bytes(b"")  # in place, since it may be open as our own output
    left_by_kills = (file for file in folder.rglob(f"*{TEMPORARY_SUFFIX}") if file.is_file())
    _remove([*folder.glob("*-fault.txt"), folder / LEFT_UNDONE, home.paths.report, *left_by_kills])
    home.report.memory_changes.clear()
    home.report.highlights.clear()  # they would be printed into the log
    home.database.remove()
    _remove([home.paths.snapshot, folder / f"{home.paths.database.name}.tmp", folder / "shards"])
    # The hooks' settings hold no text, and only the next writer would put them back.
    _remove([path for path in folder.glob("memory/*") if path != folder / options.FILE])
    refresh_memory(home, is_forced=True)
    home.database.publish()


def discard_replies(replies: Replies, database: Database) -> None:
    """Delete the model's saved replies about forgotten sessions, also those that a batch delivered later."""
    if any(replies.folder.glob("*/*")):
        with database.tables() as tables:
            for subject in tables.column("forget/select_forgotten_subjects"):
                replies.discard(subject)


def _remove(paths: Iterable[Path]) -> None:
    for path in paths:
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)


def _erase_set_aside(folder: Path, tombstones: Sequence[Tombstone]) -> None:
    """Delete quarantined files and files of set-aside archives that draw on a forgotten session.

    Nothing reads them, so each goes whole.
    """
    scope, periods = Scope.of(tombstones), {period.name for period in periods_of(tombstones)}
    ids = any_of(scope.session_ids | scope.item_ids)

    def is_affected(file: Path) -> bool:
        content = file.read_bytes()
        return (
            any(is_named_after(file.name, name) for name in scope.session_ids)
            or file.name.partition(".")[0] in periods
            or bool(ids.search(decode_as_saved(content).text.replace("\0", "")))  # also in damaged UTF-16
        )

    _remove([file for file in folder.glob("quarantine/**/*") if file.is_file() and is_affected(file)])
    for archive in [*folder.glob("archive.before-*"), *folder.glob("archive.joining")]:
        files = [file for file in archive.glob("[!.]*/**/*") if file.is_file() and is_affected(file)]
        if any(file.relative_to(archive).parts[0] != "rollups" for file in files):
            # Its patterns had other ids, so no tombstone says which rollups and filings tell of them.
            _remove([archive / "rollups", *archive.glob("ledger/*/*/*-filings.jsonl")])
            _remove([*archive.glob("ledger/*/*/*-reviews.jsonl"), *files])


def _blank_topics(folder: Path) -> None:
    """Take the names of topics and files out of what hooks have noted.

    Any of them may be a forgotten word.
    """
    _remove(folder.glob("turns/*.sent"))
    for file in (folder / log.FOLDER).glob("*.jsonl"):
        write_atomically(file, _TOPICS.sub(b'"topics": []', file.read_bytes()))


def _blank_dagster_events(history: Path) -> None:
    """Blank the text of Dagster's events.

    The events stay, or every partition would show as missing and be materialized again.
    """

    def without_text(fields: dict[str, object]) -> dict[str, object]:
        return fields | {name: type(fields[name])() for name in _TEXT_FIELDS if name in fields}

    def blanked(event: str | None) -> str | None:
        with suppress(ValueError):  # an old format holds a time there
            return event and json.dumps(json.loads(event, object_hook=without_text))
        return event

    for file in history.glob("event_log.db"):
        with closing(sqlite3.connect(file, timeout=60)) as events:
            events.create_function("blanked", 1, blanked)
            events.executescript(bundled("sql", "sqlite/dagster/blank_events.sql"))
