"""Reads a scripted session's report, in JSON or Markdown, as a verdict and a list of findings."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from learnings_assets.analysts.offline.left_open import said_signature
from learnings_assets.analysts.offline.prose import is_json, plain, sentences, shorten
from learnings_assets.domain.sessions.events import Event
from learnings_assets.domain.sessions.session import Evidence, Item
from learnings_assets.domain.text.strings import plural

_JSON_START = re.compile(r'(?m)(?:^|: )(?=\[?\s*\{\s*"|\[\]|\{\})')
_LISTS = re.compile(r"(?i)finding|issue|comment|problem|bug|vulnerab|violation|defect|suggestion|concern")
_TITLES = ("title", "summary", "message", "description", "issue", "problem", "finding", "comment", "body")
_REASONS = ("body", "description", "explanation", "detail", "details", "failure_scenario", "impact")
_REMEDIES = ("suggestion", "recommendation", "fix", "suggested_fix")
_VERDICTS = re.compile(
    r"(?i)verdict|outcome|decision|correctness|status|summary|explanation|rationale|reason"
)
_RANK = re.compile(
    r"(?i)[\[(]?(P\d|critical|blocker|high|major|medium|low|minor|nit|info)"
    r"(?: severity)?(?:[\])]:?|:| [—–-]) "
)
_SLIGHT = re.compile(r"(?i)P[3-9]|low|minor|nit|info")
_HEADING = re.compile(
    r"(?i)(?:(?:I )?found )?(?:\d+ |one |two |three )?(?:(?:full|review|critical|major|security|blocking) )*"
    r"(?:findings?|issues?|problems?|bugs?|comments?|vulnerabilit(?:y|ies))(?: found)?"
)
_NUMBERED = re.compile(r"(?im)^#{2,5} (?:(?:finding|issue|vuln\w*) )?\d{1,2}[.:)] (.{8,200})$")
_LABELLED = re.compile(r"(?i)(?:problem|issue|finding|bug): (.+)")
_SIGNS = re.compile(r"(?i)file|path|line|location|severity")  # of a finding, in a list with no name
_MOST = 10


class Report(NamedTuple):
    overview: str  # empty if the reply is prose, which can speak for itself
    items: list[Item]


def report_in(reply: Event) -> Report:
    """Return what a closing reply reports. JSON that was cut or is damaged gives no findings."""
    data: Any = None
    for start in list(_JSON_START.finditer(reply.text))[:5]:
        with suppress(ValueError, RecursionError):
            data = data or json.JSONDecoder().raw_decode(reply.text, start.end())[0]
    if data is None and not is_json(reply.text):
        items = list(_in_prose(reply))[:_MOST]
        return Report(_overview([], items) if items else "", items)
    fields = data if isinstance(data, dict) else {}
    if isinstance(data, list):
        fields = {"findings": [e for e in data if isinstance(e, dict) and any(map(_SIGNS.search, e))]}
    listed = [e for name, es in fields.items() if _LISTS.search(name) and isinstance(es, list) for e in es]
    items = [item for entry in listed[:_MOST] if (item := _from_json(reply, entry))]
    verdict = [text for name, text in fields.items() if _VERDICTS.search(name) and isinstance(text, str)]
    return Report(_overview(verdict, items, is_known=data is not None), items)


def _overview(verdict: list[str], items: list[Item], is_known: bool = True) -> str:
    found = f"Reported {plural(len(items), 'finding')}" if items else "Reported no findings"
    first = f", such as “{shorten(items[0].text, 140).rstrip('.')}”" if items else ""
    said = "; ".join(
        shorten(plain(text), 200).rstrip(".") for text in verdict[:2] if text and not is_json(text)
    )
    return (f"{found}{first}." if is_known else "Gave its result as data.") + (
        f" Its verdict: {said}." if said else ""
    )


def _from_json(reply: Event, entry: Any) -> Item | None:
    entry = entry if isinstance(entry, dict) else {"title": entry}
    flat = {**next((value for value in entry.values() if isinstance(value, dict)), {}), **entry}

    def text(*names: str) -> str:
        return next((str(flat[name]) for name in names if isinstance(flat.get(name), str | int)), "")

    if not (title := text(*_TITLES)):
        return None
    file = next(
        (
            value
            for name, value in flat.items()
            if re.search("(?i)file|path", name) and isinstance(value, str)
        ),
        "",
    )
    place = ":".join(filter(None, [file, text("line", "line_number", "start_line")])) if file else ""
    details = [("Root cause", why)] if (why := text(*_REASONS)) and why != title else []
    details += [("Next step", remedy)] if (remedy := text(*_REMEDIES)) else []
    quote = max(re.split(r'[^ -~]|["\\]', title), key=len)  # the part that JSON writes as it is
    return _finding(reply, title, place, text("severity"), quote or reply.text[:80], details)


def _in_prose(reply: Event) -> Iterator[Item]:
    is_review = re.search(r"(?im)^#.*\b(?:issue|finding|vuln|problem|review)", reply.text)
    if is_review and (headings := _NUMBERED.findall(reply.text)):
        yield from (_finding(reply, heading, "", "", heading, []) for heading in headings)
        return
    for sentence in sentences(reply.text):
        if labelled := _LABELLED.fullmatch(sentence.text):
            yield _finding(reply, labelled[1], "", "", sentence.quote, [])
            continue
        is_listed = sentence.is_bullet and _HEADING.fullmatch(sentence.heading)
        is_finding = sentence.opens_line and (is_listed or _RANK.match(sentence.text))
        if is_finding and len(sentence.text.split()) >= 4 and not re.match(r"(?i)no\b|none", sentence.text):
            yield _finding(reply, sentence.text, "", "", sentence.quote, [])


def _finding(
    reply: Event, title: str, place: str, severity: str, quote: str, details: list[tuple[str, str]]
) -> Item:
    rank = _RANK.match(title)
    is_slight = _SLIGHT.match(severity or (rank[1] if rank else ""))
    text = shorten(plain(title[rank.end() if rank else 0 :]), 300) + (f" ({place})" if place else "")
    return Item(
        "problem",
        text,
        (Evidence.of(reply, quote),),
        is_resolved=False,
        confidence=0.4 if is_slight else 0.7,
        signature=said_signature(text),
        details=tuple((label, shorten(detail, 500)) for label, detail in details),
    )
