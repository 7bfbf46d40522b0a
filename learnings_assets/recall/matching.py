"""Finds the few entries that a prompt or a file concerns. Finding none is the usual result."""

from learnings_assets.recall.options import Json
from learnings_assets.recall.terms import terms

DETAIL_SHARE = 0.5  # of a term's weight, if it is only in an entry's rationale or fix
_PROMPT_CHARACTERS = 3000
_LIKE_ENOUGH = 0.27
_LEAST_SHARED = 1.0  # in squared weights, where a term that occurs only once has 1
_IN_CONTEXT = 1.4  # the gain of an entry from this branch, or on a file in hand


def on_file(table: Json, path: str) -> list[int]:
    """Return the places of the entries that concern a file, best first."""
    return list(map(int, table.get("files", {}).get(path, "").split()))


def matching(table: Json, prompt: str, branch: str, files: list[str]) -> list[tuple[float, int]]:
    """Return the likeness and the place of each entry that is like a prompt, best first.

    Likeness is the cosine of their weighted terms. The branch and the files can raise it, and never suffice.
    """
    shared: dict[int, list[float]] = {}
    length = 0.0
    for term in terms(prompt[:_PROMPT_CHARACTERS]):
        weight, *places = table.get("terms", {}).get(term, "1").split()
        length += (square := float(weight) ** 2)
        for place in map(int, places):
            shared.setdefault(max(place, ~place), []).append(square if place >= 0 else square * DETAIL_SHARE)
    near = {place for path in files for place in on_file(table, path)}
    near.update(map(int, table.get("branches", {}).get(branch, "").split()))
    lengths, found = table.get("lengths", "").split(), []
    for place, parts in shared.items():
        if len(parts) > 1:
            gain = _IN_CONTEXT if place in near else 1
            likeness = gain * sum(parts) / (length**0.5 * float(lengths[place]) or 1)
            if likeness >= _LIKE_ENOUGH and sum(parts) >= _LEAST_SHARED:
                found.append((likeness, place))
    return sorted(found, key=lambda match: (-match[0], match[1]))
