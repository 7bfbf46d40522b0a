"""Writes the next revision of sealed rollups: on request, or after a forgotten session's text has gone."""

from learnings_assets.archive.erasing import BLANK
from learnings_assets.domain.errors import LearningsError
from learnings_assets.domain.periods import LEVELS, Period
from learnings_assets.home.home import Home
from learnings_assets.home.paths import APPLIED_STAMP
from learnings_assets.pipeline.rollups.build import build_rollups
from learnings_assets.pipeline.rollups.inputs import late_periods, period_states


def restate_blanked(home: Home) -> None:
    """Restate the periods whose text went with a forgotten session. What has to wait is tried again."""
    if not home.settings.is_host or not (home.paths.folder / APPLIED_STAMP).exists():
        return
    tried: set[Period] = set()
    for level in LEVELS:
        with home.database.tables() as tables:
            blank = {Period(**row) for row in tables.rows("rollups/select_blanked_periods", blank=BLANK)}
        if not blank or blank & tried:  # a longer period would be sealed without that part
            return
        if due := {period for period in blank if period.level == level}:
            build_rollups(home, due, is_restating=True)
        tried |= due


def restate(home: Home, period: Period | None) -> None:
    """Restate a period with any late ones inside it, or with None every late period, and all above them."""
    if not home.settings.is_host:
        raise LearningsError(f"Only the nightly host writes rollups. Run this on {home.settings.host}.")
    with home.writing():
        home.model.retry_parked()
        with home.database.tables() as tables:
            states, all_late = period_states(tables), set(late_periods(tables))
        chosen = set(all_late)
        if period:
            if period not in states or not states[period].is_sealed:
                cause = (
                    "is not sealed, so `learnings run` keeps it current"
                    if period in states
                    else "has no sessions"
                )
                raise LearningsError(f"{period.name} {cause}. There is nothing to restate.")
            chosen = {period} | {
                late for late in chosen if period.holds(late.start) and period.holds(late.end)
            }
        above = {whole for part in chosen for whole in part.wholes() if whole in states}
        # A week that straddles two months changes only the one in which its late data lies.
        chosen |= {whole for whole in above if whole in all_late or not states[whole].is_sealed}
        chosen |= set(period.wholes()) if period else set()
        for level in LEVELS:
            build_rollups(home, [due for due in chosen if due.level == level], is_restating=True)
