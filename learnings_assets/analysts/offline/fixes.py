"""Keeps of an inferred problem's cause and fix only what the session shows to be so.

It goes by an item's own words, so that it serves stored items as it does new ones.
"""

import re
from collections.abc import Sequence

from learnings_assets.recall.terms import terms

Details = tuple[tuple[str, str], ...]
# What was done between a failure and a pass, after the agent's own account of its fix, if there is one.
_IN_BETWEEN = re.compile(r"(?:^|; )(?P<deeds>(?:[Ee]dited|[Rr]an(?P<again> it as)?) `.*)")
_SPAN = re.compile(r"(`+) ?(.+?) ?\1(?!`)")
_PROVIDES = re.compile(
    r"\b(?:install|add|sync|start|stop|up|down|restart|migrate|login|trust|generate|build|tidy|pull|rebase"
    r"|chmod|p?kill)\b"
)
_CHANGES_NOTHING = re.compile(r"(?:mkdir|touch|curl|git add)\b|.* --(?:version|help)\b")
_SANDBOX = re.compile(
    r"(?i)operation not permitted|\bEPERM\b"
)  # which asking for more rights gets past, unseen


def trusted(problem: str, details: Sequence[tuple[str, str]]) -> Details:
    """Return the details without a cause or fix that merely came between the failure and the pass."""
    about = terms(problem).keys()
    kept = []
    for label, text in details:
        if label == "Root cause" and about.isdisjoint(terms(text)):
            continue
        if text := _fix(problem, text) if label == "Fix" else text:
            kept.append((label, text))
    return tuple(kept)


def _fix(problem: str, text: str) -> str:
    found = _IN_BETWEEN.search(text)
    stated = text[: found.start()] if found else text
    if stated.startswith("Fixed by") or terms(problem).keys() & terms(stated):
        return stated
    if not found or found["deeds"][1:].startswith("dited"):
        return ""
    deeds = "R" + found["deeds"][1:]
    if found["again"]:
        return deeds
    ran, _, edited = deeds.partition(" and edited `")
    error = terms(problem.partition(" failed with ")[2]).keys()
    is_all = len(_SPAN.findall(ran)) == 1 and not edited
    remedies = [
        span[0]
        for span in _SPAN.finditer(ran)
        if (error & terms(span[2].partition(" ")[2]) or (is_all and _PROVIDES.search(span[2])))
        and not _CHANGES_NOTHING.match(span[2])
    ]
    if not remedies or _SANDBOX.search(problem):
        return ""
    whole = (
        s[0] for s in _SPAN.finditer(ran) if s[0] in remedies or _PROVIDES.search(s[2])
    )  # half would be false
    return f"Ran {' and '.join(span for span in whole if not _CHANGES_NOTHING.match(span.strip('` ')))}"
