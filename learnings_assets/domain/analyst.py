"""The four judgements. An analyst decides what matters and what is similar; code decides the rest."""

from collections.abc import Sequence
from typing import Protocol

from learnings_assets.domain.ledger import Link, Verdict
from learnings_assets.domain.patterns import Group, Pattern
from learnings_assets.domain.rollups import Brief, Narrative
from learnings_assets.domain.sessions import Claim, Summary
from learnings_assets.domain.turns import Turns


class Analyst(Protocol):
    name: str
    uses_model: bool  # whether a judgement can take long

    def summarize(self, turns: Turns) -> Summary:
        """The day's overview so far, and the items in the new turns."""

    def triage(self, new: Sequence[Claim], known: Sequence[Claim]) -> list[Verdict | Link]:
        """A verdict for each of one project's new claims, and how they relate to each other and the known."""

    def find_patterns(self, window: Sequence[Claim], catalogue: Sequence[Pattern]) -> list[Group]:
        """Which of the window's claims share a theme, with each other or with a known pattern."""

    def narrate(self, brief: Brief) -> Narrative:
        """A period, told from the level below."""
