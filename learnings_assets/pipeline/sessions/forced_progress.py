"""Notes what an unfinished `backfill --force` has analysed again, so that going on does not pay twice."""

from datetime import date

from filelock import FileLock

from learnings_assets.domain.text.strings import fingerprint
from learnings_assets.files import write_atomically
from learnings_assets.home.paths import Paths
from learnings_assets.settings import Settings


class ForcedProgress:
    def __init__(self, paths: Paths, settings: Settings) -> None:
        self.file = paths.folder / "forced.txt"
        self._lines = (
            set(self.file.read_text("utf-8", "replace").splitlines()) if self.file.exists() else set()
        )
        self._who = settings.analyst, settings.summarize_model
        self._lock = FileLock(paths.folder / "forced.lock")  # shards' workers add to it too

    def _line(self, session_id: str, day: date) -> str:
        return f"{day} {fingerprint(session_id, *self._who)}"

    def has(self, session_id: str, day: date) -> bool:
        return self._line(session_id, day) in self._lines

    def add(self, session_id: str, day: date) -> None:
        with self._lock, self.file.open("a", encoding="utf-8") as file:
            file.write(f"{self._line(session_id, day)}\n")

    def clear(self, first: date, last: date) -> None:
        """Forget these days, whose forced backfill is finished."""
        if left := sorted(line for line in self._lines if not str(first) <= line[:10] <= str(last)):
            write_atomically(self.file, "".join(f"{line}\n" for line in left))
        else:
            self.file.unlink(missing_ok=True)

    @property
    def span(self) -> tuple[str, str] | None:
        """The first and last day that has been analysed again."""
        return (min(self._lines)[:10], max(self._lines)[:10]) if self._lines else None
