"""Groups the sentences in which a person asks for the same thing, by the words that they share."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import combinations_with_replacement

from learnings_assets.recall.terms import stem, words

_FUNCTION_WORDS = """
a about actually again against all already also always am an and another any anything are as at be because
been but
by can cant could did didnt do does doesnt doing done dont e else etc even ever every everything for forget
from g get go going got had has have here hmm how i if ill im in instead into is isnt it its ive just know
let lets like make maybe me more must my need never no not now of oh ok okay on once only or other our out
please pls rather really remember right said same should so some something still stop sure take than thanks
that thats the their them then there these they thing think this those time to told too up us use very want
was way we well were what whats when where which while who why will with would yeah yep yes you your
"""
# A request that is made of these alone moves the work along, and says nothing of how to do it.
_ROUTINE_WORDS = """
ahead apply branch change check commit continue create draft explain fix good great help implement issue
last latest look main merge new next one open option plan pr proceed pull push ready recent request review
run see show sound start step tell test try two work wrap
"""
_FUNCTION = frozenset(_FUNCTION_WORDS.split())
_FUNCTION_STEMS, _ROUTINE = frozenset(map(stem, _FUNCTION)), frozenset(map(stem, _ROUTINE_WORDS.split()))
_CORRECTS = re.compile(
    r"(?i)\b(?:always|never|(?<!\bI )(?:don['’]?t|do not)|stop \w+ing|instead|rather than|make sure|remember"
    r"|I (?:said|told)|from now on|must|avoid|prefer|you (?:forgot|keep|should))\b|, not |^(?:no|again)[,.!:]"
)
# A remark, a question about the task in hand, or a pointer to one.
_ASKS_NOTHING = re.compile(
    r"(?i)(?:(?:so|and|but|also|now|ok|hmm|yes),? )*(?:\W|\d|(?:I(?! (?:want|need|would|asked"
    r"|'d like))|it|its|the"
    r"|this|that|there|these|they|here|an?|in|because|what|why|how|where|looks?|seems|read|see|note"
    r"|(?:take|have) a look|we(?! (?:should|need|use|want)))\b)"
)
_NEGATED = re.compile(
    r"(?i)\b(?:never|don['’]?t(?! forget)|do not(?! forget)|not|no(?=\s)|stop|avoid|omit|without"
    r"|instead of|rather than)\b"
    r"((?:(?! but | instead | - )[^,;:.—])*)"
)
_NOT_WORDS = re.compile(r"https?://\S+|(?<!\S)\S*/|\[Image[^\]]{0,20}\]")
_JOINT = re.compile(r"(?<=\w)[-_.](?=\w)")  # a compound name is one term
_IS_DATA = re.compile(r"[{}│⎿❯●⏺=]|^\S+:\d|^[\d/:. -]{8}")
_CLAUSE_END = re.compile(r"[;()]|,? (?:and|but) |, (?!not )| - ")
_TASK_OR_LABEL = re.compile(r"https?://|(?<!\S)[/~]\S+/|^(?:\(?[A-Z]\w*+\)?[ :]?){1,4}$")
_MOST_TERMS = 12
_MANY_SESSIONS = 40  # among which a few share two words by chance
_SHARE, _SHARE_IN_A_CORRECTION = 0.5, 0.3  # of a sentence's terms, that it must have from its group


@lru_cache(maxsize=2**14)
def _terms_in_order(text: str) -> tuple[str, ...]:
    whole = _JOINT.sub("", _NOT_WORDS.sub(" ", text).lower())
    said = (stem(word) for word in words(whole) if len(word) > 1 and word not in _FUNCTION)
    return tuple(term for term in said if term not in _FUNCTION_STEMS)


@lru_cache(maxsize=2**14)
def terms_of(text: str) -> frozenset[str]:
    """Return the stems of a sentence's words, without those that any sentence may have."""
    return frozenset(_terms_in_order(text))


@lru_cache(maxsize=2**14)
def is_correction(text: str) -> bool:
    return bool(_CORRECTS.search(text)) and not text.endswith("?")


def requests_in(sentence: str) -> list[str]:
    """Return a sentence if it may be an instruction, or else those of its clauses that correct."""
    if _may_instruct(sentence):
        return [sentence]
    clauses = _CLAUSE_END.split(sentence) if len(sentence) < 600 and not _IS_DATA.search(sentence) else []
    return [clause for clause in clauses if is_correction(clause) and _may_instruct(clause)]


def _may_instruct(text: str) -> bool:
    """Return whether a sentence could be an instruction, and is neither data nor a bare reply."""
    if len(text) > 300 or _IS_DATA.search(text) or len(terms := terms_of(text)) > _MOST_TERMS:
        return False
    if is_correction(text):
        return bool(terms)
    return len(terms) > 1 and not (
        terms <= _ROUTINE or _ASKS_NOTHING.match(text) or _TASK_OR_LABEL.search(text)
    )


def are_opposed(one: str, other: str) -> bool:
    """Return whether most of what two texts share is asked for in one, and forbidden in the other."""
    shared = terms_of(one) & terms_of(other)
    return 2 * len(shared & (_forbidden(one) ^ _forbidden(other))) > len(shared)


@lru_cache(maxsize=2**14)
def _forbidden(text: str) -> frozenset[str]:
    return terms_of(" ".join(_NEGATED.findall(text)))


def alike(said: Sequence[tuple[str, str]], least_sessions: int) -> Iterator[list[int]]:
    """Yield the places of sentences that ask for the same. Each is given with its session.

    Pairs of terms are taken from the commonest down, which keeps the work linear.
    """
    places: dict[str, list[int]] = defaultdict(list)
    for place, (text, _) in enumerate(said):
        places[text].append(place)
    holding: dict[tuple[str, str], list[str]] = defaultdict(list)
    for text in places:
        terms = sorted(terms_of(text))
        for pair in combinations_with_replacement(terms, 2):
            if pair[0] != pair[1] or len(terms) == 1:
                holding[pair].append(text)

    said_in = {text: {said[place][1] for place in held} for text, held in places.items()}

    def sessions(texts: Sequence[str]) -> set[str]:
        return set().union(*map(said_in.__getitem__, texts))

    counts = {
        pair: len(sessions(texts))
        for pair, texts in holding.items()
        if len(texts) > 1 or len(places[texts[0]]) > 1
    }
    taken: set[str] = set()
    is_young = len({session for _, session in said}) < _MANY_SESSIONS
    groups: list[tuple[frozenset[str], list[str]]] = []
    for pair in sorted(
        (p for p, count in counts.items() if count >= least_sessions), key=lambda p: (-counts[p], p)
    ):
        core, texts = _agreeing([text for text in holding[pair] if text not in taken])
        is_plain = len(core) > 2 or any(map(is_correction, texts)) or is_young
        if len(sessions(texts)) >= least_sessions + (not is_plain):
            taken.update(texts)
            like = (
                held
                for other, held in groups
                if 2 * len(core & other) > min(len(core), len(other)) > 1
                and not are_opposed(texts[0], held[0])
            )
            if earlier := next(like, None):
                earlier += texts
            else:
                groups.append((core, texts))
    return (sorted(place for text in texts for place in places[text]) for _, texts in groups)


def _agreeing(texts: list[str]) -> tuple[frozenset[str], list[str]]:
    """Return the terms that most of these sentences have, and the sentences that are mainly about them."""
    counts = Counter(term for text in texts for term in terms_of(text))
    core = frozenset(term for term, count in counts.items() if 2 * count > len(texts))
    corrects = 2 * sum(map(is_correction, texts)) > len(texts)
    least = _SHARE_IN_A_CORRECTION if corrects else _SHARE
    # Remarks on one subject share its name. Requests for one thing also share their verb, which leads.
    kept = [
        text
        for text in texts
        if len(terms_of(text) & core) >= least * len(terms_of(text))
        and (corrects or len(terms_of(text) & core) > 2 or _terms_in_order(text)[0] in core)
    ]
    if not kept or (core <= _ROUTINE and not corrects):
        return core, []
    typical = max(kept[:20], key=lambda text: sum(not are_opposed(text, other) for other in kept[:20]))
    return core, [text for text in kept if not are_opposed(text, typical)]
