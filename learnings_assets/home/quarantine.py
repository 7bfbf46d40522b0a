"""Keeps malformed archive files that are about to be regenerated, so that nothing is lost."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from learnings_assets.files import to_path
from learnings_assets.home.clock import Clock
from learnings_assets.home.paths import Paths
from learnings_assets.home.run_report import RunReport


@dataclass(frozen=True)
class Quarantine:
    paths: Paths
    clock: Clock
    report: RunReport

    def take(self, path: str) -> None:
        """Move a file out of the archive, and warn of it. `path` is within the archive."""
        kept = self.copy(path)
        (self.paths.archive / to_path(path)).unlink()
        self.report.warnings.append(f"{path} was malformed and was regenerated. The old file is {kept}.")

    def copy(self, path: str) -> Path:
        """Copy a file of the archive here, and return where it is."""
        kept = self.paths.folder / "quarantine" / f"{self.clock.now():%Y%m%dT%H%M%S}" / to_path(path)
        kept.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(self.paths.archive / to_path(path), kept, follow_symlinks=False)
        return kept
