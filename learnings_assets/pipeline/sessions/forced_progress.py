"""What an unfinished `backfill --force` has analysed again, so that going on with it does not pay twice."""

from collections.abc import Collection
from datetime import date

from filelock import FileLock

from learnings_assets.domain.text.strings import fingerprint
from learnings_assets.files import write_atomically
from learnings_assets.home.home import Home


class ForcedProgress:
    def __init__(self, home: Home) -> None:
        self.file = home.folder / "forced.txt"
        self._lines = (
            set(self.file.read_text("utf-8", "replace").splitlines()) if self.file.exists() else set()
        )
        self._who = home.settings.analyst, home.settings.summarize_model
        self._lock = FileLock(home.folder / "forced.lock")  # threads add to it, and so do shards' workers

    def _line(self, session_id: str, day: date) -> str:
        return f"{day} {fingerprint(session_id, *self._who)}"

    def has(self, session_id: str, day: date) -> bool:
        return self._line(session_id, day) in self._lines

    def add(self, session_id: str, day: date) -> None:
        with self._lock, self.file.open("a", encoding="utf-8") as file:
            file.write(f"{self._line(session_id, day)}\n")

    def clear(self, days: Collection[date]) -> None:
        names = {day.isoformat() for day in days}
        if left := sorted(line for line in self._lines if line[:10] not in names):
            write_atomically(self.file, "".join(f"{line}\n" for line in left))
        else:
            self.file.unlink(missing_ok=True)

    @property
    def span(self) -> tuple[str, str] | None:
        return (min(self._lines)[:10], max(self._lines)[:10]) if self._lines else None
