"""The judgements. An analyst decides what matters and what is similar; code decides the rest."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Protocol

from learnings_assets.domain.ledger import Classification, Link, Match, Verdict
from learnings_assets.domain.patterns import Group, Pattern
from learnings_assets.domain.rollups import Brief, Narrative
from learnings_assets.domain.sessions.session import Claim, Summary
from learnings_assets.domain.sessions.turns import Turns
from learnings_assets.domain.tickets.ticket import Source
from learnings_assets.domain.tickets.tracker import Existing


class Analyst(Protocol):
    name: str
    model: str | None  # that summarizes. With one, a judgement takes long, costs money and can be deferred
    prompt_version: str | None
    items_at_once: int  # for `triage` and `match`

    def summarize(self, turns: Turns) -> Summary:
        """The day's overview and experience so far, and the items in the new turns."""

    def triage(self, new: Sequence[Claim], known: Sequence[Claim]) -> list[Verdict | Link]:
        """A verdict for each of one project's new claims, and how they relate to each other and the known."""

    def match(
        self, sources: Sequence[Source], listed: Sequence[Existing], others: Sequence[Existing]
    ) -> list[Match]:
        """Which ticket each item is about: one that their sessions list, or another of the tracker's."""

    def find_patterns(self, day: date, window: Sequence[Claim], catalogue: Sequence[Pattern]) -> list[Group]:
        """Which claims of the window that ends on `day` share a theme, with each other or a known pattern."""

    def narrate(self, brief: Brief) -> Narrative:
        """A period, told from the level below. The pipeline puts the counts before it."""

    def classify(self, examples: Mapping[str, str]) -> list[Classification]:
        """What tools and commands that no rule knows are for. Each key comes with an example of its use."""
