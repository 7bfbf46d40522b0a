"""What workspace.yaml and `learnings ui` load. The home is read only when Dagster asks for them."""

import dagster as dg

from learnings_assets.defs.assets import asset_definitions
from learnings_assets.defs.jobs import backfill, nightly
from learnings_assets.defs.schedule import every_night
from learnings_assets.home.home import open_home
from learnings_assets.pipeline.due import first_day


@dg.definitions
def defs() -> dg.Definitions:
    home = open_home()
    return dg.Definitions.merge(
        asset_definitions(home.paths.folder, home.settings, first_day(home)),
        dg.Definitions(jobs=[nightly, backfill], schedules=[every_night(home.settings)]),
    )
