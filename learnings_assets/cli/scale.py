"""`learnings scale-worker`, and the check for the `scale` extra, which is imported only when it is used."""

from importlib.util import find_spec

from learnings_assets.domain.errors import UsageError


def require_extra() -> None:
    if not all(map(find_spec, ("dagster_celery", "dagster_postgres", "redis"))):
        raise UsageError("The scale extra is not installed. In the clone, run `pip install '.[scale]'`.")


def scale_worker() -> None:
    """Summarize shards for `backfill --shards`, until stopped. It needs the scale extra."""
    require_extra()
    from learnings_assets.defs.scale import run_worker

    run_worker()
