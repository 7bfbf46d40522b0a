"""The shape of each prompt's reply. Every field is required, and a list's entries end in a short one."""

import re
from typing import Literal

from msgspec import Struct

from learnings_assets.domain.ledger import LinkRelation
from learnings_assets.domain.sessions.session import DetailLabel, ItemKind
from learnings_assets.domain.sessions.tools import Domain, Intent

Confidence = Literal["low", "medium", "high"]
CONFIDENCES: dict[Confidence, float] = {"low": 0.4, "medium": 0.7, "high": 0.95}
_NOTICE = re.compile(
    r"\s*(?:I(?:['’]m| am) (?:sorry|unable|not able)|I (?:can['’]t|cannot|won['’]t)"
    r"|API Error:|You['’]ve hit your)"
)


def _require_account(text: str) -> None:
    if not text.strip() or _NOTICE.match(text):
        raise ValueError("it holds a notice or nothing in place of an account")


class Citation(Struct):
    quote: str
    entry: int


class Detail(Struct):
    text: str
    label: DetailLabel


class FoundItem(Struct):
    kind: ItemKind
    text: str
    details: list[Detail]
    evidence: list[Citation]
    is_resolved: bool | None
    category: Literal["fact", "context", "reference"] | None
    replaces: str | None
    author: str
    topic: str
    confidence: Confidence


class Arc(Struct):
    goal: str
    strategy: str
    steps: list[str]
    outcome: Literal["success", "partial", "failure", "abandoned"]


class SummaryReply(Struct):
    items: list[FoundItem]
    tickets: list[str]
    experience: Arc
    overview: str

    def __post_init__(self) -> None:
        _require_account(self.overview)


class Rating(Struct):
    id: str
    title: str | None
    reason: str
    worth: Literal[1, 2, 3, 4, 5]
    is_remembered: bool


class Relation(Struct):
    item: str
    relation: LinkRelation
    target: str


class Settled(Struct):
    item: str
    commit: str
    is_certain: bool


class TriageReply(Struct):
    verdicts: list[Rating]
    links: list[Relation]
    settled: list[Settled] = []  # a reply that was stored before it was asked for has none


class Pair(Struct):
    id: str
    ticket: str | None


class MatchReply(Struct):
    matches: list[Pair]


class Theme(Struct):
    items: list[str]
    description: str
    action: str
    pattern: str | None
    # A reply that was stored before these were asked for has none.
    title: str = ""
    lines: list[str] = []
    worth: Literal[1, 2, 3, 4, 5] = 4


class PatternsReply(Struct):
    themes: list[Theme]


class Result(Struct):
    text: str
    sources: list[str]


class NarrativeReply(Struct):
    paragraphs: list[str]
    outcomes: list[Result]
    decisions: list[str]

    def __post_init__(self) -> None:
        _require_account(" ".join(self.paragraphs))


class Class(Struct):
    id: str
    intent: Intent
    domain: Domain
    confidence: Confidence


class ClassesReply(Struct):
    classes: list[Class]
