"""The words of a text that say what it is about. Memory is written and looked up by the same ones."""

import re

_TOKEN = re.compile(r"[^\W_]+(?:[._-][^\W_]+)*")
_PART = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\x00-\x7f]+")
_ENDING = re.compile(r"(?:ations?|ings?|ies|ied|ers?|es|ed|(?<!s)s|ly|e|y)$")
_ID = re.compile(r"(?<![\w-])(?:\w+(?:-\w+)*-[a-z]*\d\w*|#\d+)(?![\w-])|[\w-]+\.(?:md|rst|adoc|txt)\b", re.I)
_IDEOGRAPHS = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]+")
# English, and what programmers say of any work at all.
_COMMON = """
a able about above actual actually add after again against ago all allow almost along already also always am
an and another any anyone anything anyway app apply approach approve are area around as ask at away back bad
base be because been before begin being below best better between big bit both branch break bring broke broken
bug but button by call came can cannot cant case cause change check choose chose class clean clear code come
comment commit common compare confirm continue cool correct could count couple create current data day decide
decision default delete describe detail did didnt diff difference different do does doesnt done dont down due
each early easy edit either else empty end enough entry error even ever every everything exact example exist
expect explain extra fail failure false far fast feature few field figure file find fine finish first fix flag
follow for found from full function gave get git give given go goes going gone good got great had half handle
happen has have he hello help helper her here hey hi him his hold hour how however i id idea if ill im
implement improve in include inside instead into is isnt issue it item its ive just keep kept kind know large
last later latest least leave left less let lets like line list little live long look lot made main make
manual many matter may maybe me mean merge message method might mind minute miss module month more most move
much must my name need never new next nice no none nor not note nothing now number of off often ok okay old on
once one only onto open option or other our out output over own page part pass people per pick place plan
please pls point possible pr pretty previous probably problem project proper pull push put question quick
quite ran rather read ready real really reason rebase refactor remove rename replace repo report request rest
result return review right run said same say script second see seem seen send sent set several shall she short
should show side simple since single slow small so some someone something sometimes sound start state stay
step still stop stuff such suggest summary support sure switch take taken talk tell test text than thank that
thats the their them then there these they thing think this those though three through ticket time to today
together too took top tried true try turn twice two type under understand unless until up update us use user
usual value version very via wait want was way we week well went were what whatever whats when where whether
which while who whole why will with within without wont word work worth would write written wrong wrote year
yep yes yesterday yet you your
"""


def stem(word: str) -> str:
    word = word.lower()
    root = _ENDING.sub("", word)
    if len(root) < 3:
        return word
    return (root[:-1] if root[-1] == root[-2] else root)[:7]


COMMON = frozenset(map(stem, _COMMON.split()))


def words(text: str) -> list[str]:
    """In order, with `parseDate` and `parse_date` taken apart."""
    return [part.lower() for part in _PART.findall(text.replace("'", "").replace("’", ""))]


def terms(text: str) -> dict[str, str]:
    """Each with the word that it came from. A compound name counts whole too, and is marked with a `.`."""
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
    """What may name a ticket or a document."""
    return [name.lower() for name in _ID.findall(text)]
