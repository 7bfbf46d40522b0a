"""Adds and removes members of a JSON text in place. Removing what was added gives the same bytes back."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass

Route = Sequence[str | int]  # keys and indices, from the top
_GAP = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()


@dataclass(frozen=True)
class _Member:
    key: str | int
    start: int  # of its key, if it has one
    value: int
    end: int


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


def appended(text: str, route: Route, key: str | None, value: object) -> str:
    """Return `text` with a member added to the object at `route` or, with no key, to the array there."""
    opening = _value_start(text, route)
    members, _ = _members(text, opening)
    indented = re.search(r"(?m)^[ \t]+", text)
    step = indented[0] if indented else "  "
    written = (f"{json.dumps(key)}: " if key else "") + json.dumps(value, indent=step, ensure_ascii=False)
    line = f"\n{written}".replace("\n", "\n" + step * (len(route) + 1))
    if members:
        return f"{text[: members[-1].end]},{line}{text[members[-1].end :]}"
    return f"{text[: opening + 1]}{line}\n{step * len(route)}{text[opening + 1 :]}"


def removed(text: str, route: Route) -> str:
    """Return `text` without the member at `route`."""
    opening = _value_start(text, route[:-1])
    members, closing = _members(text, opening)
    number = _index_of(members, route[-1])
    if number:
        return text[: members[number - 1].end] + text[members[number].end :]
    if len(members) > 1:
        return text[: members[0].start] + text[members[1].start :]
    return text[: opening + 1] + re.sub(r"^\n[ \t]*", "", text[members[0].end : closing]) + text[closing:]
