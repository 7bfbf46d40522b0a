"""The protocol of an analyst, which decides what matters and what is similar. Code decides the rest."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Protocol

from learnings_assets.domain.ledger import Classification, Link, Match, Settlement, Verdict
from learnings_assets.domain.patterns import Candidate, Group, Pattern
from learnings_assets.domain.rollups import Brief, Narrative
from learnings_assets.domain.sessions.session import Claim, Summary
from learnings_assets.domain.sessions.turns import Turns
from learnings_assets.domain.tickets.ticket import Source
from learnings_assets.domain.tickets.tracker import Existing


class Analyst(Protocol):
    name: str
    model: str | None  # the one that summarizes. If set, judgements are slow, paid and can be deferred
    prompt_version: str | None
    items_at_once: int  # for `triage` and `match`

    def prepare(self, sessions: Sequence[Turns]) -> None:
        """Take note of scripted sessions that are about to be summarized, which can share requests."""

    def summarize(self, turns: Turns) -> Summary:
        """Return the day's overview and experience so far, and the items in the new turns."""

    def triage(self, new: Sequence[Claim], known: Sequence[Claim]) -> Sequence[Verdict | Link | Settlement]:
        """Return a verdict for each of one project's new claims, and their links to new and known ones.

        Each claim with later commits, new or known, gets a settlement.
        """

    def match(
        self, sources: Sequence[Source], listed: Sequence[Existing], others: Sequence[Existing]
    ) -> list[Match]:
        """Find the ticket that each item is about, among those its session lists and the tracker's others."""

    def find_patterns(
        self,
        day: date,
        window: Sequence[Claim],
        catalogue: Sequence[Pattern],
        candidates: Sequence[Candidate],
        files: Mapping[str, str],
    ) -> list[Group]:
        """Group the claims of the window that ends on `day`, and the candidates, under new or known patterns.

        `files` are the instruction files of the candidates' projects, by name.
        """

    def narrate(self, brief: Brief) -> Narrative:
        """Write a period's narrative from the level below. The pipeline puts the counts before it."""

    def classify(self, examples: Mapping[str, str]) -> list[Classification]:
        """Classify the tools and commands that no rule knows. Each key comes with an example of its use."""
