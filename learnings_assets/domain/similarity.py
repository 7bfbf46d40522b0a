"""Shortlists by shared words, for an analyst to judge. Rare words count for more."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from heapq import nlargest
from itertools import chain, zip_longest
from typing import TypeVar

from learnings_assets.domain.text import words

T = TypeVar("T")
_FOR_EACH = 5
_STEM = 6  # letters


def _stems(text: str) -> set[str]:
    return {word[:_STEM] for word in words(text) if len(word) > 2 or not word.isascii()}


def closest(
    texts: Iterable[str], candidates: Sequence[T], text_of: Callable[[T], str], limit: int
) -> list[T]:
    """Each text's best candidate comes before any text's second. If all fit, all are taken."""
    if len(candidates) <= limit:
        return list(candidates)
    holders = defaultdict(list)
    for number, candidate in enumerate(candidates):
        for stem in _stems(text_of(candidate)):
            holders[stem].append(number)

    def ranked(text: str) -> list[int]:
        scores: dict[int, float] = defaultdict(float)
        for stem in sorted(_stems(text) & holders.keys()):
            weight = math.log(1 + len(candidates) / len(holders[stem]))
            for number in holders[stem]:
                scores[number] += weight
        return nlargest(_FOR_EACH, scores, key=lambda number: (scores[number], number))

    in_turn = dict.fromkeys(chain.from_iterable(zip_longest(*map(ranked, texts))))
    return [candidates[number] for number in in_turn if number is not None][:limit]
