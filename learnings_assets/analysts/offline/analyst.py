"""The offline analyst: the `Analyst` protocol, implemented with rules."""

import sys
from collections.abc import Mapping, Sequence
from datetime import date

from learnings_assets.analysts.offline import narrate, patterns, summarize, triage
from learnings_assets.analysts.offline.frictions.wording import group_of
from learnings_assets.domain.ledger import Classification, Match
from learnings_assets.domain.patterns import Candidate, Group, Pattern
from learnings_assets.domain.sessions.session import Claim
from learnings_assets.domain.sessions.turns import Turns
from learnings_assets.domain.tickets.ticket import Source
from learnings_assets.domain.tickets.tracker import Existing


class OfflineAnalyst:
    name = "offline"
    model: str | None = None
    prompt_version: str | None = None
    items_at_once = sys.maxsize
    summarize = staticmethod(summarize.summarize)
    triage = staticmethod(triage.triage)
    narrate = staticmethod(narrate.narrate)

    def prepare(self, sessions: Sequence[Turns]) -> None:
        """Do nothing: rules gain nothing from seeing sessions together."""

    def match(
        self, sources: Sequence[Source], listed: Sequence[Existing], others: Sequence[Existing]
    ) -> list[Match]:
        """Return no matches: rules can add nothing to the comparison of titles that filing makes."""
        return []

    def find_patterns(
        self,
        day: date,
        window: Sequence[Claim],
        catalogue: Sequence[Pattern],
        candidates: Sequence[Candidate],
        files: Mapping[str, str],
    ) -> list[Group]:
        return [*map(group_of, candidates), *patterns.find_patterns(window, catalogue)]

    def classify(self, examples: Mapping[str, str]) -> list[Classification]:
        """Return no classes: rules can add nothing to those in `domain/sessions/tools.py`."""
        return []
