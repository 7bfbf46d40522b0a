"""Adds and removes members of a JSON text in place. Removing what was added gives the same bytes back.

The text may have comments and trailing commas, which stay where they are.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass

Route = Sequence[str | int]  # keys and indices, from the top
_GAP = re.compile(r"[\s,:]*")
_STRING, _COMMENT = r'"(?:[^"\\]|\\.)*+"?', r"//[^\n]*+|/\*.*?(?:\*/|\Z)"
_COMMENTS = re.compile(rf"(?s)({_STRING})|{_COMMENT}")
_LAST_COMMAS = re.compile(rf"(?s)({_STRING})|,(?=\s*+[}}\]])")
_REST_OF_LINE = re.compile(rf"(?s)(?:[ \t]*+(?:{_COMMENT}))*+")
_DECODER = json.JSONDecoder()


@dataclass(frozen=True)
class _Member:
    key: str | int
    start: int  # of its key, if it has one
    value: int
    end: int


def _blanked(text: str, pattern: re.Pattern[str] = _COMMENTS) -> str:
    return pattern.sub(lambda found: found[1] or re.sub(r".", " ", found[0]), text)


def strict(text: str) -> str:
    """Return `text` with spaces in the place of its comments and trailing commas."""
    return _blanked(_blanked(text), _LAST_COMMAS)


def _comma_after(text: str, position: int) -> int | None:
    """Return where the comma is that follows the member which ends at `position`."""
    rest = _blanked(text[position:]).lstrip()
    return len(text) - len(rest) if rest.startswith(",") else None


def _skip(text: str, position: int) -> int:
    gap = _GAP.match(text, position)
    return gap.end() if gap else position


def _members(text: str, opening: int) -> tuple[list[_Member], int]:
    """Return the members of the object or array that starts at `opening`, and where it closes."""
    members: list[_Member] = []
    position = _skip(text, opening + 1)
    while text[position] not in "}]":
        start, key = position, len(members)
        if text[opening] == "{":
            key, position = _DECODER.raw_decode(text, position)
            position = _skip(text, position)
        members.append(_Member(key, start, position, _DECODER.raw_decode(text, position)[1]))
        position = _skip(text, members[-1].end)
    return members, position


def _index_of(members: list[_Member], key: str | int) -> int:
    """Return the index of the member with this key. Of two with one key, the last counts."""
    return max(number for number, member in enumerate(members) if member.key == key)


def _value_start(text: str, route: Route) -> int:
    position = _skip(text, 0)
    for key in route:
        members, _ = _members(text, position)
        position = members[_index_of(members, key)].value
    return position


def _step(plain: str) -> str:
    """Return one level of indentation, going by the first key."""
    first = re.match(r'\s*\{\s*\n([ \t]+)"', plain)
    return first[1] if first else "  "


def appended(text: str, route: Route, key: str | None, value: object) -> str:
    """Return `text` with a member added to the object at `route` or, with no key, to the array there."""
    opening = _value_start(plain := strict(text), route)
    members, _ = _members(plain, opening)
    step = _step(plain)
    written = (f"{json.dumps(key)}: " if key else "") + json.dumps(value, indent=step, ensure_ascii=False)
    line = f"\n{written}".replace("\n", "\n" + step * (len(route) + 1))
    if not members:
        return f"{text[: opening + 1]}{line}\n{step * len(route)}{text[opening + 1 :]}"
    end = members[-1].end
    if comma := _comma_after(text, end):
        end, line = comma + 1, f"{line},"
    comments = _REST_OF_LINE.match(text, end)
    place = comments.end() if comments else end
    return text[:end] + "," * (not comma) + text[end:place] + line + text[place:]


def removed(text: str, route: Route) -> str:
    """Return `text` without the member at `route`."""
    members, _ = _members(plain := strict(text), _value_start(plain, route[:-1]))
    member = members[number := _index_of(members, route[-1])]
    before, after = text[: member.start], text[member.end :]
    if own := _comma_after(text, member.end):
        after = text[member.end : own] + text[own + 1 :]
    elif number and (earlier := _comma_after(text, members[number - 1].end)):
        before = before[:earlier] + before[earlier + 1 :]
    elif not number:  # it is the only one, after which `appended` began a line one step further out
        after = after.removeprefix("\n" + _step(plain) * (len(route) - 1))
    # A comment that ends the line before must not swallow what follows.
    is_after_comment = not _blanked(f"{before.rstrip()}x").endswith("x")
    return (before if is_after_comment and not after.startswith("\n") else before.rstrip()) + after
