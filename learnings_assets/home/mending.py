"""Puts back what a power cut has left empty, cut or padded with NULs, in the archive and the settings."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from learnings_assets.archive.ledger import with_lost_entries
from learnings_assets.archive.repository import Repository
from learnings_assets.domain.errors import MalformedError
from learnings_assets.files import is_remnant, kept_copy, parse_toml, read_limited, to_path, write_atomically
from learnings_assets.home.paths import APPLIED_STAMP, Paths
from learnings_assets.home.quarantine import Quarantine
from learnings_assets.settings import MACHINE_FILE, SHARED_FILE

_NEVER_EDITED = ("rollups/", "machines/")


def damaged_files(repository: Repository) -> Iterator[tuple[str, bytes]]:
    """Yield each damaged file of the archive that git can mend, with what it should hold."""
    for path, committed in repository.changed_files():
        file = repository.folder / to_path(path)
        if path.startswith("ledger/") and path.endswith(".jsonl"):
            if whole := with_lost_entries(file.read_bytes() if file.is_file() else b"", committed):
                yield path, whole
        elif file.is_file() and not file.is_symlink():
            content = file.read_bytes()
            is_cut = path.startswith(_NEVER_EDITED) and content != committed and committed.startswith(content)
            if is_cut or (
                is_remnant(content, committed) and _is_text(committed) and not _is_edited_toml(file)
            ):
                yield path, committed


def mend_archive(repository: Repository, quarantine: Quarantine) -> list[str]:
    """Restore damaged files from git, and return their paths. What git does not have goes into quarantine."""
    mended = dict(damaged_files(repository))
    if mended:  # git's versions may hold what has been forgotten since
        (quarantine.paths.folder / APPLIED_STAMP).unlink(missing_ok=True)
    for path, whole in mended.items():
        file, told = repository.folder / to_path(path), f"{path} was damaged, and was restored from git."
        pieces = file.read_bytes().split(b"\0") if file.is_file() else []
        if any(piece not in whole for piece in pieces):
            told += f" The damaged file is {quarantine.copy(path)}."
        write_atomically(file, whole)
        quarantine.report.warnings.append(told)
    return list(mended)


def mend_settings(paths: Paths) -> list[str]:
    """Restore damaged settings before they are read, and return the warnings. The defaults would do harm."""
    machine, shared = paths.folder / MACHINE_FILE, paths.folder / SHARED_FILE
    wholes = {machine: kept_copy(machine)}
    if shared.is_file() and not _is_edited_toml(shared):
        committed = Repository(paths.archive).content_at("HEAD", shared.name)
        wholes[shared] = committed if committed and is_remnant(shared.read_bytes(), committed) else None
    warnings = []
    for file, whole in wholes.items():
        if whole and not _is_edited_toml(file):
            write_atomically(file.resolve(), whole)
            warnings.append(f"{file} was damaged, and was restored as the last run had it. Look it over.")
    return warnings


def _is_text(content: bytes) -> bool:
    return not is_remnant(content, b"")


def _is_edited_toml(file: Path) -> bool:
    """Whether it holds valid settings. A budget that a person has changed from 10 to 1 is not a cut file."""
    with suppress(MalformedError):
        return file.suffix == ".toml" and bool(parse_toml(read_limited(file)))
    return False
