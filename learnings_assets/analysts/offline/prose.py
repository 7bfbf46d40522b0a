"""Splits Markdown into sentences, and tells which of them can be understood alone."""

import re
from collections.abc import Iterator

from msgspec import Struct

from learnings_assets.domain.text import one_line

CUT = "[…]"  # a line of its own, where a digest left out the middle of a text
_MARKED = re.compile(r"BEGIN_SESSION_SUMMARY.*?(?:END_SESSION_SUMMARY|\Z)", re.DOTALL)
_BULLET = re.compile(r"(?:[-*+•]|\d{1,2}[.)])\s+(?:\[ \]\s+)?")
_HEADING = re.compile(r"#{1,6}\s+(.+)|\*\*([^*]{1,80})\*\*:?")
_CODE_OR_END = re.compile(
    r"`[^`]*`|(?<!e\.g)(?<!i\.e)(?<!\bvs)(?<!\betc)(?<!\.\.)([.!?][*\")”]{0,3} |[。！？])"
)
_CODE_OR_MARKUP = re.compile(
    r"(`[^`]*`)|\[([^\[\]]{1,200})\]\([^()\s]{1,500}\)|\*\*|[☀-➿️\U0001f300-\U0001faff]"
)
_LEANS_BACK = re.compile(
    r"^(?:it|its|this|that|these|those|they|them|both|but|so|and|or|also|then|here|which|same|otherwise)\b"
    r"|\b(?:above|below|the former|the latter|option [a-d1-4]|(?:issue|item|point|step|comment) #?\d)\b",
    re.IGNORECASE,
)


class Sentence(Struct, frozen=True):
    quote: str  # as it was written
    text: str  # without emphasis, links and emoji
    heading: str  # the heading, or the line that ends in a colon, that it stands under
    is_bullet: bool
    opens_line: bool


def plain(text: str) -> str:
    return one_line(_CODE_OR_MARKUP.sub(lambda found: found[1] or found[2] or "", text))


def code(text: str, limit: int) -> str:
    return f"`{one_line(text.replace('`', chr(39)), limit)}`"


def shorten(text: str, limit: int) -> str:
    """Like `one_line`, but leaves no code span open."""
    short = one_line(text, limit)
    if short.count("`") % 2 == 0:
        return short
    before, _, after = short.rpartition("`")
    return before.rstrip() + "…" if short.endswith("…") and before else one_line(before + after)


def capitalized(text: str) -> str:
    """A first word that may be a name in code keeps its case."""
    first = text.partition(" ")[0]
    return text[0].upper() + text[1:] if first.replace("'", "").isalpha() and first.islower() else text


def listed(names: list[str], limit: int = 3) -> str:
    shown = [*names[:limit], f"{len(names) - limit} more"] if len(names) > limit else names
    return " and ".join(filter(None, (", ".join(shown[:-1]), *shown[-1:])))


def stems(text: str) -> set[str]:
    """Enough of each longer word to tell roughly what a text is about."""
    return {word[:5] for word in re.findall(r"[^\W_]{4,}", text.casefold())}


def _lines(text: str) -> Iterator[str]:
    """The lines of prose: no code, tables, quotations, marked summaries, or lines that a cut has broken."""
    parts = _MARKED.sub("", text).split(f"\n{CUT}\n")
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


def sentences(text: str) -> list[Sentence]:
    found: list[Sentence] = []
    heading, is_used = "", False
    for line in filter(None, map(one_line, _lines(text))):
        bullet = _BULLET.match(line)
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
    return found


def stands_alone(text: str, min_words: int = 6) -> bool:
    """A whole statement: not a question, a lead-in to a list, or a pointer to something said before."""
    return (
        len(text.split()) >= min_words
        and len(text) <= 400
        and not text.endswith((":", "?", ",", "..."))
        and not _LEANS_BACK.search(text)
    )
