"""Opens a home's digests."""

from collections.abc import Callable
from pathlib import Path

from learnings_assets.transcripts.digests.store import Digests


class DigestFolder:
    """Checks the index for damage at the first opening only, since that reads all of it."""

    def __init__(self, folder: Path, warn: Callable[[str], None]) -> None:
        self.folder, self._warn = folder, warn
        self._is_checked = False

    def open(self) -> Digests:
        opened = Digests(self.folder, self._is_checked, self._warn)
        self._is_checked = True
        return opened

    def check_at_next_opening(self) -> None:
        self._is_checked = False
