"""Recognises ticket ids in text."""

import re
from collections.abc import Sequence

from learnings_assets.domain.sessions.session import Item

_STANDARDS = (
    "UTF|UCS|ISO|IEC|IEEE|RFC|PEP|SHA|MD|AES|RSA|CRC|CVE|CWE|GPT|HTTP|TLS|CP|ES|ECMA|X|BSD|GPL|CC|ADR"
)
# Both programs named tk, trackers with keys such as ENG-12, and issue numbers.
_ID = (
    r"(?<![\w/#-])((?:[\w.-]{1,100}+/)?"
    r"(?:[a-z0-9]+(?:-[a-z0-9]+)*-[0-9a-f]{4}(?:[0-9a-f]{4})?|[a-z]{1,5}-(?=[a-z]*\d)[a-z0-9]{3,4})"
    rf"|(?!(?:{_STANDARDS})-)[A-Z][A-Z0-9]+-\d+|#\d+)(?![\w-])"
)
# "Issue" alone is more often a fault than a ticket, as in "an issue in x86-64 builds".
_NAMED = re.compile(
    r"(?i:\b(?:tickets?|tracked|filed)\b(?:[ :`*(]+(?:created|opened|as|in|under|by|is|issue))*[ :`*(]+"
    rf"|\bissue(?: (?:created|opened):?)? [`*(]*){_ID}"
)
_QUOTED_SLUG = re.compile(r"`((?:[\w.-]+/)?(?:[a-z0-9]+-){2,}(?=\d*[a-f])(?=[a-f]*\d)[0-9a-f]{4})`")


def listed_ids(entry: str) -> list[str]:
    """Return the ids in a line of the Ticket(s) section, without those that its remarks mention."""
    head = re.split(r"\s[—–-]+\s|:\s", re.sub(r"\([^()]*\)", "", entry))[0]
    names = [name.strip("`*_.[]") for name in re.split(r"[,;\s]+(?:and\s+)?", head.strip(" ,;"))]
    if all(re.fullmatch(r"[\w./]+(?:-\w+)+|[\w./]*#\d+", name) for name in names):
        return names
    return re.findall(_ID, head) or re.findall(_ID, entry)


def mentioned_ids(text: str) -> list[str]:
    """Return everything shaped like a ticket id. It needs a digit, which words like "double-face" lack."""
    return [name for name in re.findall(_ID, text) if re.search(r"\d[^-]*$", name)]


def named_ticket(item: Item, listed: Sequence[str]) -> str | None:
    """Return the ticket that an item says it has, if any. `listed` are the tickets of its session."""
    details = dict(item.details)
    text = " ".join([item.text, *details.values()])
    for ticket in [] if "Ticket" in details else listed:
        if re.search(rf"(?<![\w-]){re.escape(ticket.rpartition('/')[2])}(?![\w-])", text):
            return ticket
    found = _NAMED.search(text) or _QUOTED_SLUG.search(text)
    return details.get("Ticket") or (found[1] if found else None)
