"""Scores an analyst's items against model-labelled ones. An item answers one label at most, and a label
takes one item, so a duplicate is a false positive. The counts do not depend on the order of either."""

from collections.abc import Mapping, Sequence
from typing import get_args

from msgspec import Struct

from learnings_assets.domain.sessions.session import Item, ItemKind


class _Label(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    says: str
    terms: tuple[tuple[str, ...], ...]  # an item must hold one substring of every group
    is_resolved: bool | None = None  # None for either. An item that does not say is open
    by_user: bool | None = None  # None for either

    def _describes(self, item: Item) -> bool:
        return (
            self.is_resolved in (None, bool(item.is_resolved))
            and self.by_user in (None, item.author == "user")
            and all(_holds_any(item, group) for group in self.terms)
        )


class Expected(_Label, frozen=True, kw_only=True):
    """A label for a true claim that the analyst should find in the session."""

    kind: ItemKind
    is_optional: bool = False  # neither required nor penalised

    def matches(self, item: Item) -> bool:
        return item.kind == self.kind and self._describes(item)


class Trap(_Label, frozen=True, kw_only=True):
    """A label for a false claim that the session tempts an analyst to make."""

    kinds: tuple[ItemKind, ...] = ()  # none for any
    unless: tuple[str, ...] = ()  # substrings, such as "ignored", of an item that only reports the bait

    def matches(self, item: Item) -> bool:
        is_of_kind = not self.kinds or item.kind in self.kinds
        return is_of_kind and self._describes(item) and not _holds_any(item, self.unless)


class Case(Struct, frozen=True):
    """The labels of one made-up session."""

    name: str
    expected: tuple[Expected, ...] = ()
    traps: tuple[Trap, ...] = ()


class KindScore(Struct, frozen=True):
    kind: str
    expected_count: int  # optional labels, and the items that answer them, are in none of the counts
    found_count: int
    matched_count: int
    precision: float | None
    recall: float | None


class Scores(Struct, frozen=True):
    kinds: list[KindScore]  # each kind, then "all"
    trap_count: int
    sprung: list[str]  # "case: the trap's statement", once however many items fell for it
    missed: list[str]  # "case: the label's statement"
    unexpected: list[str]  # "case: the item's text", including those that sprang a trap


def score(cases: Sequence[Case], found: Mapping[str, Sequence[Item]]) -> Scores:
    """Score the items in `found`, which is keyed by case name. A case that it lacks is not scored."""
    scored = [case for case in cases if case.name in found]
    matched: list[ItemKind] = []
    missed: list[tuple[str, Expected]] = []
    unexpected: list[tuple[str, Item]] = []
    sprung: list[str] = []
    for case in scored:
        items = found[case.name]
        answers = _match_labels(case, items)
        for number, label in enumerate(case.expected):
            if label.is_optional:
                continue
            if number in answers.values():
                matched.append(label.kind)
            else:
                missed.append((case.name, label))
        unexpected += [(case.name, item) for number, item in enumerate(items) if number not in answers]
        sprung += [f"{case.name}: {trap.says}" for trap in case.traps if any(map(trap.matches, items))]

    outcomes = matched, [label.kind for _, label in missed], [item.kind for _, item in unexpected]
    rows = [_row(kind, *(kinds.count(kind) for kinds in outcomes)) for kind in get_args(ItemKind)]
    return Scores(
        [*rows, _row("all", *map(len, outcomes))],
        sum(len(case.traps) for case in scored),
        sprung,
        [f"{name}: {label.says}" for name, label in missed],
        [f"{name}: {item.text}" for name, item in unexpected],
    )


def _match_labels(case: Case, items: Sequence[Item]) -> dict[int, int]:
    """Map item positions to label positions, as a maximum matching. An item in a trap matches no label."""
    sound = [number for number, item in enumerate(items) if not any(t.matches(item) for t in case.traps)]
    answers: dict[int, int] = {}

    def answer(label: int, tried: set[int]) -> bool:
        for item in sound:
            if item not in tried and case.expected[label].matches(items[item]):
                tried.add(item)
                if item not in answers or answer(answers[item], tried):
                    answers[item] = label
                    return True
        return False

    # A label that has an answer never loses it, so the required ones go first.
    for label in sorted(range(len(case.expected)), key=lambda label: case.expected[label].is_optional):
        answer(label, set())
    return answers


def _holds_any(item: Item, terms: Sequence[str]) -> bool:
    said = "\n".join([item.text, *(text for _, text in item.details)]).casefold()
    return any(term.casefold() in said for term in terms)


def _row(kind: str, matched: int, missed: int, unexpected: int) -> KindScore:
    expected, found = matched + missed, matched + unexpected
    precision, recall = (matched / count if count else None for count in (found, expected))
    return KindScore(kind, expected, found, matched, precision, recall)
