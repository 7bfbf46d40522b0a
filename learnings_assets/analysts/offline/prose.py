"""Splits Markdown into sentences, and tells which of them can be understood alone."""

import re
from collections.abc import Iterator
from functools import lru_cache

from msgspec import Struct

from learnings_assets.domain.sessions.events import CUT
from learnings_assets.domain.text.strings import one_line

_MARKED = re.compile(r"BEGIN_SESSION_SUMMARY.*?(?:END_SESSION_SUMMARY|\Z)", re.DOTALL)
_OPENS_AS_JSON = re.compile(r'\s*+(?:```(?:json)?\s*+)?(?:\[\s*+)?(?:\{\s*+["}]|\]\s*+$)')
_BULLET = re.compile(r"(?:[-*+•]|\d{1,2}[.)])\s+(?:\[ \]\s+)?")
_HEADING = re.compile(r"#{1,6}\s+(.+)|\*\*([^*]{1,80})\*\*:?")
_CODE_OR_END = re.compile(
    r"`[^`]*`|(?<!e\.g)(?<!i\.e)(?<!\bvs)(?<!\betc)(?<!\.\.)([.!?][*\")”]{0,3} |[。！？])"
)
_CODE_OR_MARKUP = re.compile(
    r"(`[^`]*`)|\[([^\[\]]{1,200})\]\([^()\s]{1,500}\)|\*\*|[☀-➿️\U0001f300-\U0001faff]"
)
_LEANS_BACK = re.compile(
    r"^(?:it|its|this|that|these|those|they|them|both|but|so|and|or|also|then|here|which|same|otherwise"
    r"|however|instead|if)\b"
    r"|\b(?:above|below|the former|the latter|option [a-d1-4]|(?:issue|item|point|step|comment) #?\d)\b",
    re.IGNORECASE,
)
_CLAUSE_END = re.compile(
    r"`[^`]*`|“[^”]*”|(?<=\w)\([^()]*\)|(?P<firm> \([^()]*\)|; | [-—–] |, (?=which|so|but|and|\w+ing )"
    r"| so (?=that |I |we |it |they ))|(?P<loose>[,:] | (?=and |but |because |with |by ))"
)
# A cause says what went wrong, where the sentences around it only set the scene.
FAULT = re.compile(
    r"(?i)n't\b|\b(?:not|no|never|only|but|instead|miss\w+|because|without|lost|incorrect\w*|wrong\w*|fail\w*"
    r"|caus\w+|ignor\w+|stale|twice|circular|invalid|even|too|discard\w*|stems?|inherit\w*|race|leak\w*)\b"
)
# Words that fit any piece of work, and so say nothing about this one.
_STOCK = re.compile(
    r"(?:the|and|for|with|that|this|these|those|from|into|you|your|all|both|two|three|four|five|one|now|has"
    r"|have|been|are|was|were|not|can|could|please|what|how|why|there|some|more|also|just|its|them|our|new"
    r"|(?:fix|add|updat|chang|implement|complet|address|resolv|remov|creat|improv|review|work|fail)\w*|made"
    r"|(?:issue|problem|bug|error|test|task|file|comment|step|item|thread|finding|plan|thing|commit)s?|code"
    r"|feedback|done|everything|remaining|requested|following|additional|comprehensive|proper(?:ly)?|doing|\d+)"
)


class Sentence(Struct, frozen=True):
    quote: str  # as it was written
    text: str  # without emphasis, links and emoji
    heading: str  # the heading, or the line that ends in a colon, that it stands under
    is_bullet: bool
    opens_line: bool


def plain(text: str) -> str:
    """Return the text on one line, without bold markers, link targets and emoji."""
    return one_line(_CODE_OR_MARKUP.sub(lambda found: found[1] or found[2] or "", text))


def code_span(text: str, limit: int) -> str:
    return f"`{one_line(text.replace('`', chr(39)), limit)}`"


def shorten(text: str, limit: int) -> str:
    """Shorten like `one_line`, but leave no code span open."""
    short = one_line(text, limit)
    if short.count("`") % 2 == 0:
        return short
    before, _, after = short.rpartition("`")
    return before.rstrip() + "…" if short.endswith("…") and before else one_line(before + after)


def shorten_at_clause(text: str, limit: int) -> str:
    """Shorten like `shorten`, but at the end of a clause where possible, so that the rest reads whole."""
    if len(text) <= limit:
        return text
    ends = [
        found for found in _CLAUSE_END.finditer(text[: 2 * limit]) if limit // 3 <= found.start() <= limit
    ]
    fitting = [found for found in ends if found["firm"]] or [found for found in ends if found["loose"]]
    return text[: fitting[-1].start()] if fitting else shorten(text, limit)


def capitalized(text: str) -> str:
    """Capitalize the first word, unless it may be a name in code."""
    first = text.partition(" ")[0]
    return text[0].upper() + text[1:] if first.replace("'", "").isalpha() and first.islower() else text


def join_names(names: list[str], limit: int = 3) -> str:
    """Join names as "a, b and c", and count those past `limit`."""
    shown = [*names[:limit], f"{len(names) - limit} more"] if len(names) > limit else names
    return " and ".join(filter(None, (", ".join(shown[:-1]), *shown[-1:])))


def stems(text: str) -> set[str]:
    """Return the first five letters of each longer word, which tell roughly what a text is about."""
    return {word[:5] for word in re.findall(r"[^\W_]{4,}", text.casefold())}


def is_alike(one: str, other: str) -> bool:
    """Return whether two statements are mostly about the same things."""
    these, those = stems(one), stems(other)
    return one == other or 2 * len(these & those) > min(len(these), len(those)) + 1


def specific_word_count(text: str) -> int:
    """Count the words that would not fit just any piece of work. Two ideographs count as a word."""
    found = re.findall(r"[\u3040-\u9fff]{2}|[^\W\u3040-\u9fff][a-zà-ӿ\d_./'-]{2,}", text.casefold())
    return sum(not _STOCK.fullmatch(word.rstrip(".")) for word in found)


def is_json(text: str) -> bool:
    return bool(_OPENS_AS_JSON.match(text))


def _prose_lines(text: str) -> Iterator[str]:
    """Yield the lines of prose: no code, data, tables, quotations, marked summaries or cut lines."""
    parts = _MARKED.sub("", "" if is_json(text) else text).split(f"\n{CUT}\n")
    for number, part in enumerate(parts):
        lines = part.splitlines()[1 if number else 0 : -1 if number < len(parts) - 1 else None]
        # After a cut, only the number of fences still to come tells whether one is open.
        is_code = number > 0 and sum(line.lstrip().startswith("```") for line in lines) % 2 == 1
        yield "# …" if number else ""
        for line in lines:
            if line.lstrip().startswith("```"):
                is_code = not is_code
            elif not is_code and not line.lstrip().startswith(("|", ">", "<", "---")):
                yield line


def _split(line: str) -> Iterator[str]:
    start = 0
    for found in _CODE_OR_END.finditer(line):
        if found[1]:
            yield line[start : found.end()].strip()
            start = found.end()
    yield line[start:].strip()


@lru_cache(maxsize=512)  # several rules read each reply
def sentences(text: str) -> tuple[Sentence, ...]:
    """Split Markdown into sentences, each with the heading that it stands under."""
    found: list[Sentence] = []
    heading, is_used = "", False
    for line in filter(None, map(one_line, _prose_lines(text))):
        bullet = _BULLET.match(line := re.sub(r"^\*\*(?=\d{1,2}\. )", "", line))
        if title := _HEADING.fullmatch(line):
            heading, is_used = plain(title[1] or title[2]).rstrip(":"), False
            continue
        if is_used and not bullet:
            heading = ""
        for number, quote in enumerate(_split(line[bullet.end() :] if bullet else line)):
            if words := plain(quote):
                found.append(Sentence(quote, words, heading, bool(bullet), number == 0))
        is_used = True
        if found and not bullet and line.rstrip("*").endswith(":"):
            heading, is_used = found[-1].text.rstrip(":"), False
    return tuple(found)


def stands_alone(text: str, min_words: int = 6) -> bool:
    """Return whether it is a whole statement: not a question, a lead-in or a reference to earlier text."""
    return (
        len(text.split()) >= min_words
        and len(text) <= 400
        and not text.endswith((":", "?", ",", "..."))
        and not _LEANS_BACK.search(text)
    )
