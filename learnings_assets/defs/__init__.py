"""All that knows Dagster: assets, resources, partitions, checks, jobs, the schedule and launching runs."""

import warnings

from dagster import BetaWarning

# Single-run backfills are in beta. Dagster is pinned, so the notice tells a user nothing.
warnings.filterwarnings("ignore", category=BetaWarning)
