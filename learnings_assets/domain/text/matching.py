"""Finds what has the same signature or nearly the same words, without comparing every pair."""

from collections import defaultdict
from typing import Generic, TypeVar

from learnings_assets.domain.text.strings import NEARLY_THE_SAME, nearly_same, words

T = TypeVar("T")


class Matcher(Generic[T]):
    """An index of values by text and signature."""

    def __init__(self) -> None:
        self._entries: list[tuple[list[str], str, T]] = []
        self._by_signature: dict[str, list[int]] = defaultdict(list)
        self._by_word: dict[str, list[int]] = defaultdict(list)

    def add(self, value: T, text: str, signature: str = "") -> None:
        number, said = len(self._entries), words(text)
        self._entries.append((said, signature, value))
        if signature:
            self._by_signature[signature].append(number)
        for word in set(said):
            self._by_word[word].append(number)

    def matches(self, text: str, signature: str = "") -> list[T]:
        """Return the values with this signature or nearly these words, in the order they were added.

        Two different signatures never match, whatever the words.
        """
        said = words(text)
        # A match lacks only a few of these words, so it holds at least one of the rarest few.
        rarest = sorted(set(said), key=lambda word: len(self._by_word.get(word, ())))
        rarest = rarest[: len(said) - int(len(said) * NEARLY_THE_SAME) + 1]
        found = set(self._by_signature.get(signature, ()))
        for number in {number for word in rarest for number in self._by_word.get(word, ())}:
            other_words, other_signature, _ = self._entries[number]
            if not (signature and other_signature) and nearly_same(said, other_words):
                found.add(number)
        return [self._entries[number][2] for number in sorted(found)]
