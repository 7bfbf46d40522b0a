"""Checks of immutability, coverage and lineage. Each runs in its asset's step, also when that step fails."""

from collections.abc import Callable
from dataclasses import dataclass

import dagster as dg
import pandas as pd

from learnings_assets.defs.previews import preview
from learnings_assets.domain.periods import LEVELS, Level
from learnings_assets.home.home import Home
from learnings_assets.pipeline import audit
from learnings_assets.warehouse.database import Row, Warehouse


@dataclass(frozen=True)
class Check:
    name: str
    description: str
    offenders: Callable[[Home, Warehouse], list[Row]]
    severity: dg.AssetCheckSeverity = dg.AssetCheckSeverity.WARN

    def spec(self, asset: str) -> dg.AssetCheckSpec:
        return dg.AssetCheckSpec(self.name, asset=asset, description=self.description)

    def result(self, rows: list[Row]) -> dg.AssetCheckResult:
        return dg.AssetCheckResult(
            check_name=self.name,
            passed=not rows,
            severity=self.severity,
            metadata={"offending_count": len(rows), "offending": preview(pd.DataFrame(rows))},
        )


def _seals(level: Level) -> Check:
    return Check(
        "sealed_rollups_are_unchanged",
        "Every sealed revision has the hash that the ledger recorded.",
        lambda _, tables: audit.broken_seals(tables, level),
        dg.AssetCheckSeverity.ERROR,
    )


CHECKS: dict[str, list[Check]] = {
    **{f"{level}_rollups": [_seals(level)] for level in LEVELS},
    "tickets": [
        Check(
            "tickets_have_lineage",
            "Every ticket leads to an item, a session and quoted lines.",
            lambda _, tables: audit.tickets_without_evidence(tables),
            dg.AssetCheckSeverity.ERROR,
        )
    ],
    # Freshness policies ignore partitions and machines. These do not.
    "published": [
        Check(
            "no_pending_sessions", "Every turn that was read is in a session file.", audit.pending_sessions
        ),
        Check(
            "no_unbuilt_partitions",
            "Every period with sessions is built from what it holds now, or sealed.",
            audit.unbuilt_partitions,
        ),
        Check(
            "no_silent_machines",
            "Every machine that has captured sessions has done so lately.",
            lambda home, tables: audit.silent_machines(tables, home.settings, home.clock.today),
        ),
    ],
}
