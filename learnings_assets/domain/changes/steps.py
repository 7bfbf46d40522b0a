"""Recognizes loose ends that only move a change along, such as pushing it. They are its state, not work.

A step has a word such as "push", and no word that is not of that trade, except in the name of what is pushed.
"""

import re

_ACTION = re.compile(r"(?:un)?(?:push|commit|merg|rebas|squash|stag(?=ed?$)|land)\w*|prs?|mrs?|ci")
_TRADE = frozenset(
    "a an the this that these those it its them they all both any no not nothing none never yet still "
    "only just and or but so then once after when until if before for to on in into onto of from with "
    "against at by up as is are was were has have had be been being get gets got do does did i we you "
    "user user's my our your need needs needed should must can will want wants ready pending waiting wait "
    "await awaits awaiting remain remains left done made implemented finished complete locally local "
    "remote upstream origin main master trunk develop git gh branch branches changes change edits fix "
    "fixes work code files patch everything tree working open opened create created raise raised submit "
    "submitted file mark update draft new final force review reviews reviewed reviewer approval approve "
    "approved confirmation confirm go-ahead next step finally watch monitor check checks run re-run rerun "
    "pass passes passed passing green tests test lint verification description ref held hold".split()
)
_NAMES = (  # what is pushed, and where it is
    r"^(?:task|step) \d+\W+",
    r"\b(?:the|this|my|our) (?:[^\s,;]+ ){1,4}?(?=(?:fix(?:es)?|changes?|branch|work|pr|commits?|edits)\b)",
    r"(?<=\bpr )(?:for|with|against|from|titled)(?: (?!and\b|then\b|but\b)[^\s,;]+){1,5}",
    r"(?<=\bbranch )(?!is\b|has\b|and\b|to\b)[^\s,;]+",
    r"(?:(?<=\bchanges )|(?<=\bedits ))(?:in|to) [^\s,;]+",
    r"https?://\S+|#\d+|\b[0-9a-f]{7,40}\b|\b\d+\b|\borigin/\S+",
)
_BRANCH = re.compile(r"`[\w./-]+`|[\w.-]+/[\w./-]+")
_SUBJECT = re.compile(r"^the (?:[^\s,;]+ ){1,10}?(?=(?:is|are|was|were|has|have|remains?)\b)")


def is_step(text: str) -> bool:
    """Return whether all that is left is to commit, push, open a pull request, check it or merge it."""
    plain = re.sub(r"(?:pull|merge) request", "pr", text[:400].casefold()).replace("n't", " not")
    for name in _NAMES:
        plain = re.sub(name, " ", plain)
    plain = _BRANCH.sub("ref", plain, count=1)  # a second would be a file or a folder

    def words(text: str) -> list[str]:
        return re.findall(r"\w[\w'-]*", text)

    # "The offsets are not committed" is no step, and "The new parser is not committed or pushed" is.
    predicate = words(_SUBJECT.sub("", plain))
    actions = {word for word in predicate if _ACTION.fullmatch(word)}
    is_plain = len(actions) > 1 or bool(actions & {"pr", "uncommitted", "unpushed"})
    said = predicate if is_plain else words(plain)
    return bool(actions) and all(word in _TRADE or _ACTION.fullmatch(word) for word in said)
