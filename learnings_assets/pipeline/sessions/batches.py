"""Has sessions summarized through Message Batches, at half the price."""

from learnings_assets.domain.errors import UsageError
from learnings_assets.home.home import Home
from learnings_assets.home.model_client import ModelClient
from learnings_assets.home.run_report import RunReport
from learnings_assets.pipeline.sessions.pending import Selection, due_sessions
from learnings_assets.pipeline.sessions.summarize import summarize_days


def summarize_in_batch(home: Home, selection: Selection) -> None:
    """Write the sessions that batches have answered, and submit a batch for the rest. It does not wait."""
    if not (batches := home.model.batches()):
        raise UsageError("A batch needs the claude-api analyst, with Anthropic as its api_provider.")
    batches.is_gathering = True
    summarize_days(home, selection)
    with home.database.tables() as tables:
        days = {day for session in due_sessions(home, tables, selection, True) for day in session.days}
    home.database.close()
    with home.report.attempt("submit a batch", days):
        batches.submit()


def is_awaiting_batch(model: ModelClient, report: RunReport) -> bool:
    """Return whether a batch holds requests, or one that should has been stopped."""
    batches = model.batches()
    return bool(report.halt or (batches and batches.outstanding))
