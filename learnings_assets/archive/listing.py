"""Lists the archive's files, each with a stamp that changes when it does."""

import os
import time
from pathlib import Path
from typing import NamedTuple

from learnings_assets.files import to_text

_SUFFIXES = {"sessions": ".md", "patterns": ".md", "rollups": ".md", "ledger": ".jsonl", "machines": ".json"}


class _Folder(NamedTuple):
    version: tuple[int, str] | None  # None if it must be listed again
    stamps: dict[str, str]
    folders: list[str]


class Listing:
    """Lists the archive, and skips the folders that have not changed since it last did.

    We and git replace a file whole, which touches its folder. The ledger is appended to, so it is always
    listed. An editor that saves in place may be missed until `forget` is called.
    """

    def __init__(self, archive: Path) -> None:
        self.archive = archive
        self.files: dict[str, str] = {}  # full paths
        self._folders: dict[str, _Folder] = {}

    def forget(self) -> None:
        """Drops what is cached, so that every folder is listed again."""
        self._folders.clear()

    def stamps(self, salt: str) -> dict[str, str]:
        """Each file's stamp, by its path within the archive. Another `salt` changes them all."""
        found: dict[str, str] = {}
        for top, suffix in _SUFFIXES.items():
            waiting = [f"{self.archive}/{top}"]
            while waiting:
                try:
                    folder = self._listed(waiting.pop(), suffix, salt, is_appended_to=top == "ledger")
                except OSError:
                    continue
                found |= folder.stamps
                waiting += folder.folders
        return found

    def _listed(self, folder: str, suffix: str, salt: str, is_appended_to: bool) -> _Folder:
        changed_at = Path(folder).stat().st_ctime_ns
        if (known := self._folders.get(folder)) and known.version == (changed_at, salt):
            return known
        # A second change within one tick of the file system's clock leaves the same time.
        tick = 50 * 10**6 if changed_at % 10**9 else 2 * 10**9
        is_settled = not is_appended_to and time.time_ns() - changed_at > tick
        listed = _Folder((changed_at, salt) if is_settled else None, {}, [])
        within = to_text(Path(folder).relative_to(self.archive))
        for entry in os.scandir(folder):
            name = entry.name
            if entry.is_dir(follow_symlinks=False):
                listed.folders.append(entry.path)
            elif name.lower().endswith(suffix) and not name.startswith(".") and name.lower() != "readme.md":
                path = f"{within}/{to_text(name)}"
                self.files[path] = entry.path
                try:
                    stat = entry.stat()
                    listed.stamps[path] = f"{stat.st_ctime_ns}:{stat.st_size}:{stat.st_ino}:{salt}"
                except OSError:
                    listed.stamps[path] = "unreadable"
        self._folders[folder] = listed
        return listed
