"""Cutting, comparing and hashing text."""

import hashlib
import re
import unicodedata
from collections.abc import Sequence

# It begins with one class, which `re` finds several times faster than a choice.
_CONTROL = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff](?:(?<=\x1b)\[[0-?]*[ -/]*[@-~])?"
)
_WORD = re.compile(r"\w+(?:['.]\w+)*(?:(?:\+\+|#)(?!\w))?|(?<=[\w)] )(?:[<>]=?|[!=]=)(?= )")  # also C++ and <
_FILLER = frozenset({"a", "an", "the", "is", "are", "was", "were", "be", "it", "that", "this", "still"})
_NEGATIONS = frozenset({"no", "not", "never", "without", "cannot", "avoid", "stop"})
NEARLY_THE_SAME = 0.8
MAX_LISTED = 8


def printable(text: str) -> str:
    """Remove colour codes, control characters and lone surrogates, which YAML and DuckDB reject."""
    return _CONTROL.sub("", text)


def one_line(text: str, limit: int | None = None) -> str:
    """Put text on one line and, past `limit` characters, cut it at a word with an ellipsis."""
    line = " ".join(text.split())
    if limit is None or len(line) <= limit:
        return line
    cut = line[: limit - 1]
    if " " in cut[limit // 2 :]:
        cut = cut.rsplit(" ", 1)[0]
    return cut.rstrip(" ,;:") + "…"


def first_sentences(text: str, limit: int) -> str:
    """Return as many whole sentences of a text as fit in `limit` characters, and at least its first."""
    ends = [found.end() for found in re.finditer(r"(?<!\be\.g)(?<!\bi\.e)\.(?= [A-Z`])", text)] + [len(text)]
    return text[: max((end for end in ends if end <= limit), default=ends[0])]


def plural(count: int, noun: str, many: str = "") -> str:
    return f"{count:,} {noun if count == 1 else many or noun + 's'}"


def dollars(amount: float) -> str:
    return f"${amount:.4f}" if 0 < amount < 0.01 else f"${amount:,.2f}"


def fingerprint(*parts: object, length: int = 12) -> str:
    """Return a short hash that is the same on every machine."""
    joined = "\x1f".join(str(part) for part in parts)
    return hashlib.sha256(joined.encode("utf-8", "replace")).hexdigest()[:length]


def words(text: str) -> list[str]:
    """Return a text's words for comparison, without case, punctuation, markup or fillers such as "the"."""
    folded = unicodedata.normalize("NFKC", text).casefold().replace("’", "'")
    return [word for word in _WORD.findall(folded) if word not in _FILLER]


def nearly_same(one: list[str], other: list[str]) -> bool:
    """Return whether two statements, as `words`, differ by no more than a few added words.

    A replaced word, another order, a negation or a number can each reverse the meaning ("npm over pnpm",
    "never use npm"), and judging that takes a model. So none of them counts as the same.
    """
    short, long = sorted((one, other), key=len)
    if not short or len(short) < NEARLY_THE_SAME * len(long):
        return False
    matched = 0
    for word in long:
        if matched < len(short) and word == short[matched]:
            matched += 1
        elif word in _NEGATIONS or word.endswith("n't") or any(c.isdigit() for c in word):
            return False
    return matched == len(short)


def shortlist(lines: Sequence[str], rest: str) -> list[str]:
    """Return at most a few lines, and then one that counts the others. `rest` says where to find those."""
    more = len(lines) - MAX_LISTED
    return [*lines[:MAX_LISTED], f"… and {more:,} more{rest}"] if more > 1 else list(lines)
