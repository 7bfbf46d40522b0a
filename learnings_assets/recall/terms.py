"""Extracts the words that say what a text is about. Memory is indexed and looked up by the same ones."""

import re
from functools import lru_cache

_TOKEN = re.compile(r"[^\W_]+(?:[._-][^\W_]+)*")
_PART = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\x00-\x7f]+")
_PART_OR_NUMBER = re.compile(_PART.pattern + "|[0-9]+")
_ENDING = re.compile(r"(?:ations?|ments?|ings?|ies|ied|ers?|es|ed|(?<!s)s|ly|e|y)$")
# As ADR-007, or tk's ap-1a2b. One in lower case that ends in a number, such as step-03, is mostly a name.
_ID = re.compile(r"(?<![\w-])(?:[A-Z]{2,}(?:-[A-Z]+)*-\d+|[a-z]{1,6}-(?=[a-z]*\d)[a-z\d]{4})(?![\w-])")
_NO_ID = re.compile(r"(?i)(?:utf|sha|aes|iso|x86)-\d+")
_IDEOGRAPHS = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]+")
# English, and what programmers say of any work at all.
_COMMON = """
a able about above actual actually add after again against ago all allow almost along already also always am
an and another any anyone anything anyway app apply approach approve are area around as ask at away back
background bad base be because been before begin being below best better between big bit body both bottom box
branch break bring broke broken bug but button by call came can cannot cant case cause center change check
choose chose class clean clear click close code color column come comment commit common compare component
confirm console content continue cool copy correct could count couple create current data day decide decision
default delete describe design detail did didnt diff difference different do doc does doesnt done dont double
down due each early easy edit either element else empty end enough entry error even ever every everything
exact example exist expect explain extra extract fail failure false far fast feature few field figure file
final find fine finish first fix flag flat follow font footer for found from front full function gave get git
give given global go goes going gone good got great green grid had half handle happen has have he header
heading hello help helper her here hey hi hide him his hold home hour how however i icon id idea if ill im
implement improve in include inside instead into is isnt issue it item its ive just keep kept key kind know
label large last later latest layout least leave left less let lets level like line link list little live load
local lock log long look loop lot low made main make manual many math matter may maybe me mean meaningful menu
merge message method might mind minute miss mobile mode model module month more most move much must my name
need never new next nice no none nor normal not note nothing now number object of off often ok okay old on
once one only onto open option or order other our out output over own pad page panel part pass path pattern
people per pick place plan please pls point possible pr pretty previous print probably problem process project
prop proper property pull push put python question quick quite ran rather raw read ready real really reason
rebase red refactor reference remove rename render replace reply repo request rest result return review right
rule run said same save say screen script second section see seem seen send sent set several shall shape she
short should show side simple since single size slow small so some someone something sometimes sound source
space split start state stay step still stop string structure stuff style such suggest summary support sure
switch system tab table tag take taken talk target tell template term test text than thank that thats the
their them then there these they thing think this those though three through ticket time title to today
together too took tool top tried true try turn twice two type typo under understand unique unless until up
update us use user usual value variable version very via view wait want warning was way we week well went were
what whatever whats when where whether which while white who whole why width will window with within without
wont word work worth would wrap write written wrong wrote year yep yes yesterday yet you your
"""


@lru_cache(maxsize=2**15)
def stem(word: str) -> str:
    word = word.lower()
    root = _ENDING.sub("", word).removesuffix("y")
    if len(root) < 3:
        return word
    return (root[:-1] if root[-1] == root[-2] else root)[:7]


COMMON = frozenset(map(stem, _COMMON.split()))


def words(text: str, has_numbers: bool = False) -> list[str]:
    """Return a text's words in order and in lower case, with `parseDate` and `parse_date` taken apart."""
    parts = _PART_OR_NUMBER if has_numbers else _PART
    return [part.lower() for part in parts.findall(text.replace("'", "").replace("’", ""))]


def terms(text: str) -> dict[str, str]:
    """Map the stem of each uncommon word to the word.

    A compound name also counts whole, marked with a `.`.
    """
    found = {}
    for token in _TOKEN.findall(text):
        if len(parts := _PART.findall(token)) > 1 and not token.replace("-", "").isalpha() & token.islower():
            found["." + "".join(parts).lower()] = token
    for word in words(text):
        if _IDEOGRAPHS.fullmatch(word):  # written without spaces
            found.update((word[at : at + 2],) * 2 for at in range(len(word) - 1))
        elif len(word) > 1 and (root := stem(word)) not in COMMON:
            found.setdefault(root, word)
    return found


def ids(text: str) -> list[str]:
    """Return the words that may name a ticket or a document, in lower case."""
    return [name.lower() for name in _ID.findall(text) if not _NO_ID.fullmatch(name)]
