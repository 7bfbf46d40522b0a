"""Stores replies that are paid for but not in the archive yet: a long session's parts, and batch results."""

import shutil
from collections.abc import Callable
from pathlib import Path

import msgspec

from learnings_assets.domain.text.file_names import file_name
from learnings_assets.files import to_path, write_atomically


class Replies:
    """A folder of replies, by subject and request key."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.warn: Callable[[str], None] = lambda _: None

    def _path(self, name: str) -> Path:
        return self.folder / to_path(file_name(name))

    def get(self, subject: str, key: str) -> bytes | None:
        return self._read(self._path(subject) / f"{key}.json")

    def _read(self, path: Path) -> bytes | None:
        """Return a file's JSON. A damaged file is named and deleted."""
        try:
            msgspec.json.decode(content := path.read_bytes().rstrip(b"\0"))
        except FileNotFoundError:
            return None
        except ValueError:
            self.warn(f"{path} was damaged, so the model is asked again.")
            path.unlink(missing_ok=True)
            return None
        return content

    def put(self, subject: str, key: str, reply: bytes) -> None:
        write_atomically(self._path(subject) / f"{key}.json", reply)

    def discard(self, subject: str) -> None:
        shutil.rmtree(self._path(subject), ignore_errors=True)

    def pinned(self, session_id: str) -> int | None:
        """Return the size of the session's digest when it went into a batch.

        The reply covers only that much.
        """
        size = self._read(self._path(f"{session_id}.size"))
        return int(size) if size else None

    def pin(self, session_id: str, size: int | None) -> None:
        """Store the size that `pinned` returns, or clear it if `size` is None."""
        path = self._path(f"{session_id}.size")
        if size is None:
            path.unlink(missing_ok=True)
        else:
            write_atomically(path, str(size))
