"""Prepares texts and queries for SQLite's FTS5, whose tokenizer knows only words between spaces."""

import re
from itertools import filterfalse

_FILLER = frozenset(
    "a about again an and any are as at be been but by can could did do does for from get got had has have "
    "how i if in instead into is it its me my of on or our so than that the their them then there they "
    "this to up us was we were what when where which while who why with would you".split()
)
_MOST_TERMS = 48
# Thai, Lao, Burmese, Khmer, Japanese and Chinese have no spaces, and Korean joins particles to its words.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3"
_LETTER, _RUN = re.compile(f"([{_UNSPACED}])"), re.compile(f"[{_UNSPACED}]+")
_HUMP = re.compile(r"[A-Z](?<=[a-z\d][A-Z])")
_CAMEL = re.compile(r"(?<![A-Za-z\d])[A-Z]*+[a-z\d]++[A-Z][A-Za-z\d]*+")
_NAME = re.compile(r"[^\W_]+(?:(?:[-./_:]+)[^\W_]+)*")
_PART = re.compile(r"[^\W_]+")
_HASH = re.compile(r"(?=[a-f]*\d)[0-9a-f]{6,64}")


def spaced(text: str) -> str:
    """Return a text to index: `parseDate` counts whole and in parts, and unspaced scripts by the letter."""
    names = _CAMEL.findall(" ".join(filterfalse(str.islower, text.split())))
    text += " " + _HUMP.sub(r" \g<0>", " ".join(names))
    return text if text.isascii() else _LETTER.sub(r" \1 ", text)


def query_terms(text: str) -> list[str]:
    """Return an FTS5 expression for each thing that a query asks for. All is quoted, so nothing is syntax.

    A name counts whole and in parts, a hash by its start, and an unspaced script by pairs of letters.
    """
    terms: list[str] = []
    for run in _RUN.findall(text):
        letters = [letter for letter in run if letter.isalnum()]
        terms += (f'"{" ".join(letters[at : at + 2])}"' for at in range(max(1, len(letters) - 1)))
    names = _NAME.findall(_RUN.sub(" ", re.sub(r"['’]\w{1,2}\b", "", text)))
    for name in [name for name in names if name.lower() not in _FILLER] or names:
        if _HASH.fullmatch(name.lower()):
            # Seven digits is how git prints one. The stemmer would take an ending off.
            terms.append(f'"{re.sub("ed?$", "", name.lower()[:7])}"*')
            continue
        parts = _PART.findall(spaced(name).lower())
        terms += (f'"{term}"' for term in [name.lower(), *(part for part in parts if part not in _FILLER)])
    return list(dict.fromkeys(terms))[:_MOST_TERMS]
