"""Checks of immutability, coverage and lineage. Freshness policies ignore partitions; these do not."""

from collections.abc import Callable
from functools import partial
from typing import Any

import dagster as dg

from learnings_assets.defs.assets import ROLLUPS, HomeResource
from learnings_assets.defs.metadata import preview
from learnings_assets.home.home import Home
from learnings_assets.pipeline import audit
from learnings_assets.warehouse.database import Row, Warehouse

ERROR, WARN = dg.AssetCheckSeverity.ERROR, dg.AssetCheckSeverity.WARN


def _check(
    asset: str,
    name: str,
    description: str,
    offenders: Callable[[Home, Warehouse], list[Row]],
    severity: dg.AssetCheckSeverity,
) -> dg.AssetChecksDefinition:
    @dg.asset_check(asset=asset, name=name, description=description)
    def check(home: HomeResource) -> dg.AssetCheckResult:
        with home.writing(), home.tables() as tables:
            rows = offenders(home, tables)
        metadata: dict[str, Any] = {"offending_count": len(rows), "offending": preview(rows)}
        return dg.AssetCheckResult(passed=not rows, severity=severity, metadata=metadata)

    return check


CHECKS = [
    *(
        _check(
            asset,
            "sealed_rollups_are_unchanged",
            "Every sealed revision has the hash that the ledger recorded.",
            partial(audit.broken_seals, level=level),
            ERROR,
        )
        for level, asset in ROLLUPS.items()
    ),
    _check(
        "tickets",
        "tickets_have_lineage",
        "Every ticket leads to an item, a session and quoted lines.",
        audit.tickets_without_evidence,
        ERROR,
    ),
    _check(
        "published",
        "no_pending_sessions",
        "Every turn that was read is in a session file.",
        audit.pending_sessions,
        WARN,
    ),
    _check(
        "published",
        "no_unbuilt_partitions",
        "Every period with sessions is built from what it holds now, or sealed.",
        audit.unbuilt_partitions,
        WARN,
    ),
    _check(
        "published",
        "no_silent_machines",
        "Every machine that has captured sessions has done so lately.",
        audit.silent_machines,
        WARN,
    ),
]
