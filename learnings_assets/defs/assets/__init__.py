"""The assets. Their edges and their work come from `pipeline/graph.py`; here is what the UI shows of them."""

from datetime import date
from pathlib import Path

import dagster as dg

from learnings_assets.defs.assets import analysis, outputs, rollups
from learnings_assets.defs.resources import HomeResource
from learnings_assets.files import to_text
from learnings_assets.settings import Settings

_ASSETS = (
    analysis.transcripts,
    analysis.sessions,
    analysis.changes,
    analysis.items,
    analysis.patterns,
    *rollups.ROLLUPS,
    outputs.tickets,
    outputs.memory,
    outputs.published,
)


def asset_definitions(folder: Path, settings: Settings, first_day: date) -> dg.Definitions:
    """Return the assets of the home in `folder`, with partitions from `first_day` on."""
    return dg.Definitions(
        assets=[define(settings, first_day) for define in _ASSETS],
        resources={"home": HomeResource(folder=to_text(folder))},
        executor=dg.in_process_executor,  # a process for each step would take longer than the step
    )
