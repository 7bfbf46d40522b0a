"""Classifies the tools of sessions that are about to be summarized. A model's answers are kept for good."""

from collections.abc import Iterable

from learnings_assets.domain.errors import BadReplyError, DeferredError
from learnings_assets.domain.ledger import Classification
from learnings_assets.domain.sessions.events import Event
from learnings_assets.domain.sessions.tools import Classifier, ToolClass
from learnings_assets.home.home import Home


def classifier_for(home: Home, events: Iterable[Event]) -> Classifier:
    """Return a classifier of tools. A model is asked about the events' unknown ones, and may fail at that."""
    with home.database.tables() as tables:
        entries = tables.select(Classification, "sessions/select_classifications")
    if home.model.has_model and (unknown := _classifier(entries).unknown(events)):
        try:
            learned = home.model.consult().classify(unknown)
        except BadReplyError as error:
            home.report.warnings.append(f"Some tools stay unclassified: {error}.")
        except DeferredError:
            pass  # the summaries meet the same, and say so
        else:
            home.ledger.record(learned)
            entries += learned
    return _classifier(entries)


def _classifier(entries: list[Classification]) -> Classifier:
    return Classifier(
        {entry.key: ToolClass(entry.intent, entry.domain, entry.confidence) for entry in entries}
    )
