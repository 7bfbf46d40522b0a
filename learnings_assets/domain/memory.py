"""Memory: a ranked view of standing items and patterns. What is replaced or muted leaves the view only."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from enum import IntEnum
from itertools import zip_longest

from msgspec import Struct

from learnings_assets.domain.ledger import Curation
from learnings_assets.domain.text.markdown import inert
from learnings_assets.domain.text.strings import one_line, words

PROVEN_SESSIONS = 3
LONGEST_TEXT = 1000
STALE = "stale: "
_SHOWN_DETAILS = ("Root cause", "Fix", "Rationale", "Alternatives", "Next step", "Action")


class Tier(IntEnum):
    """How well established a memory entry is. Higher tiers are shown first."""

    ONE_OFF = 0
    REINFORCED = 1  # by a second session, or because the user said it
    PROVEN = 2
    PINNED = 3


class Statement(Struct, frozen=True):
    """An item, a pattern or a note, as far as memory needs it."""

    id: str
    key: str  # shared by those that say the same
    project: str
    kind: str
    text: str
    day: date
    author: str
    session_ids: tuple[str, ...]
    is_remembered: bool
    topic: str = ""
    details: tuple[tuple[str, str], ...] = ()
    quotes: tuple[str, ...] = ()
    is_open: bool = False
    is_inferred: bool = False  # by the offline analyst
    is_hearsay: bool = False  # only a tool's output says it
    replaced_by: str | None = None
    replaced_on: date | None = None
    worth: int = 0  # 2 if it was rated worth a ticket, and 1 if worth a review
    stale: str = ""  # why the checkout no longer bears it out


class MemoryEntry(Struct, frozen=True):
    """One thing to remember, merged from all the statements that say it."""

    id: str
    project: str
    kind: str
    text: str
    day: date
    author: str
    topic: str
    tier: Tier
    source_ids: tuple[str, ...]
    session_ids: tuple[str, ...]
    details: tuple[tuple[str, str], ...] = ()
    quotes: tuple[str, ...] = ()
    is_open: bool = False
    is_inferred: bool = False
    is_shared: bool = False  # a person has approved it for every project
    retired: str = ""  # why it is out of the view
    worth: int = 0
    files: tuple[str, ...] = ()  # that it concerns
    area: str = ""  # of the project, by the paths and changes of its session
    branches: tuple[str, ...] = ()  # that its last session worked on

    @property
    def full_text(self) -> str:
        return " ".join([self.text, *(text for label, text in self.details if label in _SHOWN_DETAILS)])

    def fault(self, is_all_reviewed: bool) -> str:
        """Return why the entry may not be written to memory, or "" if it may."""
        if is_all_reviewed and self.kind == "note" and self.author != "user" and self.tier != Tier.PINNED:
            return "it waits until you pin it"
        if not self.project and not self.is_shared:
            return "it is in no one project, and needs `pin --everywhere`"
        if not words(self.text):
            return "it says nothing"
        if len(self.text) > LONGEST_TEXT:
            return f"it is longer than {LONGEST_TEXT} characters"
        return "" if any(self.quotes) else "it has no evidence"

    def line(self, project: str, is_brief: bool = False) -> str:
        """Format the entry as the line that a session in `project` reads."""
        kind = "fixed" if self.kind == "problem" and not self.is_open else "open " * self.is_open + self.kind
        shown = [(label, text) for label, text in self.details if label in _SHOWN_DETAILS]
        shown = (
            [(label, text) for label, text in shown if label in ("Root cause", "Fix", "Action")]
            if is_brief
            else shown
        )
        said = [one_line(self.text, 240 if is_brief and self.kind != "command" else None)]
        said += [f"{label}: {one_line(text, 160 if is_brief else 400)}" for label, text in shown]
        facts = [
            str(self.day),
            f"by {one_line(self.author, 40)}",
            f"in {self.project}" * (self.project not in (project, "")),
            f"{len(self.session_ids)} sessions" * (len(self.session_ids) > 1),
            "pinned" * (self.tier == Tier.PINNED),
            "inferred" * (self.is_open and self.is_inferred),
            self.id,
        ]
        return inert(f"{kind}: {' | '.join(said)} ({', '.join(filter(None, facts))})")


def gather(statements: Iterable[Statement], curations: Sequence[Curation]) -> list[MemoryEntry]:
    """Merge statements that say the same into entries, and apply the curations.

    Both arguments are oldest first. Statements in the same words merge even before triage has linked them.
    """
    groups: dict[str, list[Statement]] = defaultdict(list)
    merged: dict[str, str] = {}
    heads: dict[object, str] = {}
    for said in statements:
        # What was replaced, and is then said again, is new.
        wording = said.project, said.kind, said.is_open, said.replaced_by, " ".join(words(said.text))
        head = merged.setdefault(said.key, heads.get(wording, said.key))
        heads.setdefault(wording, head)
        groups[head].append(said)
    latest = {curation.id: (number, curation) for number, curation in enumerate(curations)}
    return [entry for key, members in groups.items() if (entry := _entry(key, members, latest))]


def _entry(
    key: str, members: list[Statement], curations: Mapping[str, tuple[int, Curation]]
) -> MemoryEntry | None:
    """Merge one group of statements, or return None if none of them is remembered or pinned."""
    chosen = max((curations[m.id] for m in members if m.id in curations), key=lambda c: c[0], default=None)
    curation = chosen[1] if chosen else None
    is_pinned = curation is not None and curation.action in ("pin", "share")
    if not (vouched := [member for member in members if member.is_remembered or is_pinned]):
        return None
    # What a tool's output repeats neither reinforces an entry nor brings back one that was replaced.
    heard = [member for member in members if not member.is_hearsay] or members
    last = heard[-1]
    best = max(
        reversed(vouched),
        key=lambda m: (not m.is_hearsay, m.replaced_by is None, m.author == "user", bool(m.details)),
    )
    sessions = tuple(dict.fromkeys(name for member in heard for name in member.session_ids))
    tier = Tier.REINFORCED if len(sessions) > 1 or best.author == "user" else Tier.ONE_OFF
    tier = Tier.PINNED if is_pinned else Tier.PROVEN if len(sessions) >= PROVEN_SESSIONS else tier
    retired = ""
    if curation and curation.action == "mute":
        retired = "muted"
    elif last.replaced_on and not (curation and is_pinned and curation.day >= last.replaced_on):
        retired = f"replaced by {last.replaced_by}"
    elif all(member.stale for member in heard) and not is_pinned:
        retired = f"{STALE}{last.stale}"
    return MemoryEntry(
        key,
        best.project,
        best.kind,
        best.text,
        last.day,
        best.author,
        best.topic or next((member.topic for member in members if member.topic), ""),
        tier,
        tuple(member.id for member in members),
        sessions,
        best.details,
        tuple(dict.fromkeys(quote for member in reversed(vouched) for quote in member.quotes))[:8],
        best.is_open,
        best.is_inferred,
        curation is not None and curation.action == "share",
        retired,
        max(member.worth for member in vouched) + any(label in _SHOWN_DETAILS for label, _ in best.details),
    )


def ranked(entries: Iterable[MemoryEntry]) -> list[MemoryEntry]:
    """Sort entries by tier.

    Within a tier, problems alternate with other entries, the most reinforced, worthiest and newest first.
    """
    sides: dict[tuple[Tier, bool], list[MemoryEntry]] = defaultdict(list)
    for entry in sorted(
        entries, key=lambda entry: (len(entry.session_ids), entry.worth, entry.day, entry.id), reverse=True
    ):
        sides[entry.tier, entry.kind == "problem"].append(entry)
    return [
        entry
        for tier in reversed(Tier)
        for pair in zip_longest(sides[tier, False], sides[tier, True])
        for entry in pair
        if entry
    ]
