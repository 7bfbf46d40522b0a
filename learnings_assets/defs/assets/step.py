"""Runs an asset's work as a Dagster step, and reports each partition as done, waiting or failed."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import date
from typing import Any

import dagster as dg

from learnings_assets.defs.checks import CHECKS
from learnings_assets.defs.history import withdraw
from learnings_assets.defs.partitions import key_of
from learnings_assets.defs.previews import Metadata
from learnings_assets.domain.periods import Period
from learnings_assets.domain.text.strings import shortlist
from learnings_assets.home.home import Home
from learnings_assets.pipeline.graph import GRAPH, Request, build
from learnings_assets.pipeline.waiting import waiting_periods

Events = Iterator[dg.MaterializeResult[Any] | dg.AssetCheckResult]


class Step:
    """One asset's step. Call `build`, then yield from `finish` or `finish_days`."""

    def __init__(self, context: dg.AssetExecutionContext, home: Home, **options: Any) -> None:
        """`options` are the fields of the request that the run's config gives."""
        self._context, self._home = context, home
        name = context.asset_key.to_user_string()
        level = GRAPH[name].level
        periods = [Period(level, date.fromisoformat(key)) for key in context.partition_keys] if level else []
        self.request = replace(Request(name, tuple(periods)), **options)
        self._warning_count, self._undone_count = len(home.report.warnings), len(home.report.undone)

    @property
    def span(self) -> dict[str, date]:
        """The first and last day of its partitions, as the parameters of a query."""
        return {"first": self.request.periods[0].start, "last": self.request.periods[-1].end}

    def build(self) -> Any:
        return build(self._home, self.request)

    def finish(self, metadata: Metadata) -> Events:
        """Materialize an asset without partitions, unless an error left some of its work undone."""
        yield from self._checks()
        self._raise_failures({})
        yield dg.MaterializeResult(metadata=metadata)

    def finish_days(self, metadata: Mapping[date, Metadata]) -> Events:
        """Materialize the partitions that are complete. `metadata` is by each one's first day."""
        context = self._context
        failed, waiting = self._incomplete()
        done = [period for period in self.request.periods if period not in failed | waiting]
        withdraw(context.instance, context.asset_key, list(map(key_of, waiting)))
        for label, periods in (("failed", failed), ("waiting", waiting)):
            for period, why in periods.items():
                context.log_event(dg.AssetObservation(context.asset_key, why, {label: why}, key_of(period)))
        yield from self._checks()
        if len(done) == len(self.request.periods) and not self._failures():
            for period in done:
                context.add_asset_metadata(metadata[period.start], partition_key=key_of(period))
            self._raise_failures({})
            yield dg.MaterializeResult()
            return
        for period in done:  # a result would stand for the whole range
            context.log_event(
                dg.AssetMaterialization(context.asset_key, None, metadata[period.start], key_of(period))
            )
        if done and self._failures():
            # Without this, "Re-execute from asset failure" takes the good days for the whole, and refuses.
            verdict = dg.AssetCheckEvaluation(context.asset_key, "every_day_is_built", False, blocking=True)
            context.log_event(verdict)
        self._raise_failures(failed)

    def _incomplete(self) -> tuple[dict[Period, str], dict[Period, str]]:
        """Return why each partition that is not complete has failed, or else why it waits."""
        home, undone = self._home, self._home.report.undone[self._undone_count :]
        with home.database.tables() as tables:
            waiting = waiting_periods(home, tables, self.request)
        errors = {day: work.message for work in undone if work.is_failure for day in work.days}
        delays = {day: work.cause for work in undone if not work.is_failure for day in work.days}
        failed = {period: errors[period.start] for period in self.request.periods if period.start in errors}
        cause = (
            " ".join(home.report.delays)
            if home.settings.is_host
            else f"That is left to {home.settings.host}."
        )
        return failed, {
            period: f"{waiting[period]} {cause}".strip() if period in waiting else delays[period.start]
            for period in self.request.periods
            if period not in failed and (period in waiting or period.start in delays)
        }

    def _checks(self) -> Iterator[dg.AssetCheckResult]:
        selected = {key.name for key in self._context.selected_asset_check_keys}
        for check in (check for check in CHECKS.get(self.request.asset, ()) if check.name in selected):
            with self._home.database.tables() as tables:
                rows = check.offenders(self._home, tables)
            yield check.result(rows)

    def _failures(self) -> list[str]:
        undone = self._home.report.undone[self._undone_count :]
        return list(dict.fromkeys(work.message for work in undone if work.is_failure))

    def _raise_failures(self, failed: Mapping[Period, str]) -> None:
        """Log the step's warnings and delays, and fail it if an error left work undone."""
        report, log = self._home.report, self._context.log
        for warning in dict.fromkeys(report.warnings[self._warning_count :]):
            log.warning(warning)
        for delay in {work.cause for work in report.undone[self._undone_count :] if not work.is_failure}:
            log.info(f"Pending: {delay}")
        if failures := self._failures():
            names = ", ".join(shortlist([period.name for period in failed], ""))
            raise dg.Failure(
                "\n".join(shortlist(failures, ".")), {"failed partitions": names} if names else {}
            )
