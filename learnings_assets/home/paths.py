"""Where a home keeps its files."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from learnings_assets.domain.errors import LearningsError

APPLIED_STAMP = "obeyed.txt"  # a hash of the tombstones that this machine has applied


@dataclass(frozen=True)
class Paths:
    """A dry run or a shard's worker replaces some of these, to share part of a home and not the rest."""

    folder: Path
    archive: Path
    database: Path
    snapshot: Path
    digests: Path
    replies: Path
    report: Path
    lock: Path

    @classmethod
    def of(cls, folder: Path) -> Self:
        return cls(
            folder,
            archive=folder / "archive",
            database=folder / "learnings.duckdb",
            snapshot=folder / "snapshot.duckdb",
            digests=folder / "digests",
            replies=folder / "replies",
            report=folder / "report.html",
            lock=folder / "lock",
        )

    def require_archive(self) -> None:
        if not self.archive.is_dir():
            raise LearningsError(f"There is nothing in {self.folder} yet. Start with `learnings run`.")
