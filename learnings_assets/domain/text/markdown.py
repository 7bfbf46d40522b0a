"""Reads Markdown into sections and bullets, and escapes text for writing.

It covers what the archive needs.
"""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from learnings_assets.domain.text.strings import one_line

_HEADING = re.compile(r" {0,3}(?!#\d)(#{1,6})\s*+([^#\s](?:[\s#]*+[^\s#])*+)[\s#]*+")
_LABEL = re.compile(r" {0,3}(?:(\*\*|__)(?P<bold>[^*_]{1,40}?)\1:?(?P<rest>.*)|(?P<bare>[\w() /&]{1,40}):?)")
_BULLET = re.compile(r"(\s*)(?:[-*+•◦‣–—]|\d{1,3}[.)])(?:\s+|$)(.*)")
_RULE = re.compile(r"\s*+([-=*_])(?:\s*+\1){2,}+\s*+")
_FENCE = re.compile(r"\s*(?:`{3,}+[^`]*+|~{3,}.*)")
_CODE_SPAN = re.compile(r"(?<![`\\])(`{1,20})(?!`).*?(?<!`)\1(?!`)")
_CONJUNCTION = re.compile(r"[&/+,|]|\band\b", re.IGNORECASE)
_WORK = (
    r"(?:(?:new|major|significant|notable|open|outstanding|remaining|pending|incomplete|unfinished|unresolved"
    r"|further|other|more|additional|known|next|follow[- ]?up|action|planned|requested) ){0,3}"
    r"(?:(?:decision|problem|issue|ticket|item|task|step|action|blocker|change|follow[- ]?up"
    r"|to-?do|loose end)s?|discover(?:y|ies)|work)"
)
_DONE = r"(?:done|completed?|finished|resolved|addressed)"
_NONE = re.compile(
    rf"(?:there (?:is|are|was|were) )?(?:none|nothing|nil|n/?a|not applicable|no {_WORK}(?: or {_WORK})?"
    rf"|(?:all(?: (?:of )?(?:the )?{_WORK})?|everything(?: planned| requested)?|(?:the )?(?:work|task))"
    rf"(?: (?:is|are|was|were|ha(?:s|ve) been|now))* {_DONE}(?: successfully)?)"
    r"(?: (?:were|was|made|identified|noted|found|encountered|recorded|reported|new|notable|significant|major"
    r"|(?:is |are )?(?:remaining|left|outstanding|pending|open|needed|required)|remains?|else|further|more"
    r"|incomplete|unfinished|known|currently|here|yet|so far|of note|for now|at (?:present|the moment)"
    r"|to (?:report|note|do|be done)|(?:in |for |at |from )?this (?:session|time|point|task)))*\b",
    re.IGNORECASE,
)
# What may follow it is a remark on its own. "Nothing, not even a 404, is logged" is one sentence.
_REMARK = re.compile(
    r"(?:[.;:!]\s|\s*[—–](?![^—–]*[—–])|\s-+\s(?!.*\s-+\s)|\s*\((?=(?:[^()]|\([^()]*\)?)*+(?:$|\)[.;]))"
    r"|,\s(?=(?:the|this|it|all|every\w*|we|i|as|just|only|no|none|nothing)\b[^,]*$))\s*(.*)",
    re.IGNORECASE,
)
_RESERVATION = re.compile(
    r"\b(?:however|but|(?:al)?though|except|(?:apart|aside) from|other than|besides|yet|must|should|needs?"
    r"|ha(?:s|ve) to|(?:not|never) been|still(?! pass| work| green)|remain(?:s|ing)?|pending|outstanding"
    r"|to-?do|un-?resolved|not (?:fixed|resolved)|fails|(?:is|are) (?:broken|failing|missing))\b",
    re.IGNORECASE,
)
# With the backslashes before it. A stray backtick would pair with one in the next text on its line.
_ACTIVE = r"(?<!\\)(\\*+)(<|!\[|\](?=[(:])|`)"
_LABELLED = 7  # the level of a heading that is a bold or underlined line, or ends in a colon
NONE = "None."


@dataclass
class Bullet:
    """A bullet or a paragraph, with wrapped lines joined."""

    text: str
    first_line: int
    last_line: int
    is_bullet: bool
    indent: int = 0
    children: list[str] = field(default_factory=list)

    def extend(self, text: str, line: int) -> None:
        if self.children:
            self.children[-1] += f" {text}"
        else:
            self.text = f"{self.text} {text}".strip()
        self.last_line = line


@dataclass
class Section:
    name: str  # as `heading_key` gives it; empty for what precedes the first heading
    level: int = 0
    entries: list[Bullet] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)  # as written, heading included


def heading_key(heading: str) -> str:
    """Return a heading's words in lower case, without punctuation or remarks in parentheses."""
    return " ".join(re.findall(r"[a-z]+", re.sub(r"\(.*?\)", "", heading.casefold())))


def _section_name(heading: str, known: Collection[str], parts: int | None) -> str:
    """Return a heading's key.

    A compound like "Problems & Solutions" gets the first known key among its first `parts` parts.
    """
    keys = map(heading_key, [heading, *_CONJUNCTION.split(re.sub(r"\(.*?\)", "", heading))[:parts]])
    return next((key for key in keys if key in known), heading_key(heading))


def says_none(text: str) -> bool:
    """Return whether the text says that there is nothing to list, and does not go on to list something."""
    rest = re.sub(r"[*_]", "", text).strip(" \t`()[]\"'.!-–—✅✓")
    position = 0
    while none := _NONE.match(rest, position):  # "None. Nothing remains."
        if not (remark := _REMARK.match(rest, none.end())):
            return none.end() == len(rest) or bool(position and not _RESERVATION.search(rest, none.end()))
        position = remark.start(1)
    return not rest or bool(position and not _RESERVATION.search(rest, position))


def _parse_heading(
    line: str,
    known: Collection[str],
    below: str = "",
    within: Section | None = None,
    reads_compounds: bool = True,
) -> tuple[str, int, str] | None:
    """Return a heading's key, its level and any text after it on the line, or None if it is no heading."""
    within = within or Section("")

    def name(heading: str, depth: int) -> str:
        # Within a section, "Auth and workflow" is a subheading.
        is_nested = within.name in known and depth > within.level
        return _section_name(heading, known, (1 if is_nested else None) if reads_compounds else 0)

    if found := _HEADING.fullmatch(line):
        return name(found[2], len(found[1])), len(found[1]), ""
    if not (found := _LABEL.fullmatch(line)) or _BULLET.match(line):
        return None
    label, rest = found["bold"] or found["bare"], (found["rest"] or "").strip()
    is_label = found["bold"] or line.endswith(":") or _RULE.fullmatch(below)
    is_title = is_label and not rest and (found["bold"] or not line.endswith(":") or label.istitle())
    key = (
        name(label, _LABELLED)
        if is_title
        else _section_name(label, known, int(reads_compounds and bool(is_label)))
    )
    if key in known:
        return (key, _LABELLED, rest) if not rest or ":" in line[: found.start("rest")] else None
    # In a file whose headings are labels, any short label is one.
    is_short = is_label and not rest and key.count(" ") < 2
    return (key, _LABELLED, "") if within.level == _LABELLED and is_short else None


def sections(
    text: str, known: Collection[str], first_line: int = 1, reads_compounds: bool = False
) -> list[Section]:
    """Split text at headings of any level or case.

    An unknown heading below a known one is part of it. With `reads_compounds`, a compound heading is known by
    one of its parts.
    """
    found = [Section("")]
    is_fenced = is_after_blank = False
    for number, (written, below) in enumerate(pairwise([*text.split("\n"), ""]), first_line):
        line = written.replace("\xa0", " ").replace("\u200b", "").rstrip().expandtabs(4)
        section = found[-1]
        # A line such as "problems" in the middle of a wrapped bullet is no heading.
        is_marked = line.endswith(":") or line.lstrip().startswith(("#", "*", "_")) or _RULE.fullmatch(below)
        may_be_heading = not is_fenced and (is_marked or is_after_blank or not section.entries)
        if _FENCE.fullmatch(line):
            is_fenced, line = not is_fenced, ""
        elif may_be_heading and (heading := _parse_heading(line, known, below, section, reads_compounds)):
            name, level, line = heading
            if name in known or section.name not in known or level <= section.level:
                found.append(section := Section(name, level))
            is_after_blank = True
        section.lines.append(written)
        if not line or _RULE.fullmatch(line):
            is_after_blank = True
            continue
        _add_line(section.entries, line, number, is_fenced, is_after_blank)
        is_after_blank = False
    return found


def _add_line(entries: list[Bullet], line: str, number: int, is_fenced: bool, is_after_blank: bool) -> None:
    last = entries[-1] if entries else None
    indent = len(line) - len(line.lstrip())
    is_nested = last is not None and last.is_bullet and indent >= last.indent + 2
    if bullet := None if is_fenced else _BULLET.match(line):
        if last and is_nested:
            last.children.append(bullet[2])
            last.last_line = number
        else:
            entries.append(Bullet(bullet[2], number, number, True, indent))
    elif last and (is_fenced or is_nested or not is_after_blank):
        last.extend(line.strip(), number)
    else:
        entries.append(Bullet(line.strip(), number, number, False))


def outside_code(text: str, pattern: str, replacement: str | Callable[[re.Match[str]], str]) -> str:
    """Replace `pattern` everywhere except in code spans."""
    if not re.search(pattern, text):
        return text
    pieces, position = [], 0
    for span in _CODE_SPAN.finditer(text):
        pieces += [re.sub(pattern, replacement, text[position : span.start()]), span[0]]
        position = span.end()
    return "".join([*pieces, re.sub(pattern, replacement, text[position:])])


def inert(text: str) -> str:
    """Put text on one line, and escape the HTML, images and links that a git host or the UI would act on."""
    return outside_code(one_line(text), _ACTIVE, r"\1\1\\\2")


def plain(text: str) -> str:
    """Undo the escaping of `inert`."""
    return one_line(outside_code(text, _ACTIVE, _unescaped))


def _unescaped(found: re.Match[str]) -> str:
    count = len(found[1])  # an even one is from a release that did not double backslashes
    return "\\" * (count // 2 if count % 2 else max(0, count - 1)) + found[2]


def paragraph(text: str, known: Collection[str] = ()) -> str:
    """Escape like `inert`, and keep the text from being read as a heading, bullet, rule, fence or "None."."""
    line = inert(text)
    is_markup = (
        _parse_heading(line, known) or _BULLET.match(line) or _RULE.fullmatch(line) or _FENCE.fullmatch(line)
    )
    return f"&#8203;{line}" if is_markup or line == NONE else line


def prose(entries: Iterable[Bullet]) -> list[str]:
    """Return each entry as unescaped text, with its sub-bullets joined to it."""
    return [plain("; ".join([e.text, *e.children]).removeprefix("&#8203;")) for e in entries]


def section_text(heading: str, lines: Sequence[str]) -> str:
    return "\n".join([f"### {heading}", *(lines or [NONE])])
