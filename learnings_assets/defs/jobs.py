"""The asset jobs. One job cannot span partition definitions, so there is one for each level."""

from datetime import date

import dagster as dg

from learnings_assets.defs import assets
from learnings_assets.defs.checks import CHECKS
from learnings_assets.defs.partitions import build_partitions
from learnings_assets.domain.periods import LEVELS, Level
from learnings_assets.home.home import Home


def level_job(level: Level) -> str:
    return f"build_{level}"


def asset_definitions(home: Home, first_day: date) -> dg.Definitions:
    partitions = build_partitions(first_day, home.settings.timezone)
    only = dg.AssetSelection.assets
    jobs = {
        "read_transcripts": only("transcripts"),
        "analyse_days": only("sessions", "items", "patterns"),
        **{level_job(level): only(name).without_checks() for level, name in assets.ROLLUPS.items()},
        "file_tickets": only("tickets").without_checks(),
        "publish_and_check": only("memory", "published") | dg.AssetSelection.all_asset_checks(),
    }
    return dg.Definitions(
        assets=[
            assets.transcripts,
            *assets.daily_assets(partitions, home.settings.pattern_window_days),
            *(assets.rollup_asset(level, partitions) for level in LEVELS),
            assets.tickets,
            assets.memory,
            assets.published,
        ],
        asset_checks=CHECKS,
        jobs=[dg.define_asset_job(name, selection) for name, selection in jobs.items()],
        resources={"home": home},
        executor=dg.in_process_executor,  # a process for each step would take longer than the step
    )
