"""Dagster only: assets, partitions, checks and the schedule."""
