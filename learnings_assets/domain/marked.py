"""Finds the summary that an agent wrote between the markers, and tells it from a mention of one."""

import re

from msgspec.structs import replace

from learnings_assets.domain.events import Event
from learnings_assets.domain.sessions import Evidence, Summary
from learnings_assets.domain.summary_text import BEGIN_PATTERN, END_PATTERN, read_summary

_BLOCK = re.compile(rf"{BEGIN_PATTERN}((?:(?!{BEGIN_PATTERN}).)*?){END_PATTERN}", re.DOTALL)
_FENCE = re.compile(r"^ {0,3}(?:```|~~~)", re.MULTILINE)
_PLACEHOLDER = re.compile(r"<[^<>]*>|\[[^\[\]]*\]|\{.*\}|[.…\s]*|TODO|TBD")
# How an overview reads when it is still the instruction to write one.
_INSTRUCTION = re.compile(r"(?:\d|one|two)(?: ?[-–] ?| to | or )(?:\d|two|three|four) sentences\b", re.I)
_LEAD_IN_LENGTH = 200


def marked_summary(event: Event, template: str) -> Summary | None:
    """The last real summary in a main-thread reply or compaction. `template` is the request for one."""
    if event.kind not in ("reply", "compaction") or event.subagent or "END_SESSION_SUMMARY" not in event.text:
        return None
    for block in reversed(list(_BLOCK.finditer(event.text))):
        if event.kind == "reply" and _is_an_example(event.text, block):
            continue
        summary = read_summary(block[1], event.transcript)
        is_our_own_file = any(item.item_id for item in summary.items)
        if is_our_own_file or _INSTRUCTION.match(summary.overview):
            continue
        items = tuple(
            replace(item, evidence=(Evidence.of(event, item.evidence[0].quote),))
            for item in summary.items
            if not _is_unfilled(item.text, template)
        )
        overview = "" if _is_unfilled(summary.overview, template) else summary.overview
        if overview or items:
            return Summary(overview, items, summary.tickets)
    return None


def _is_unfilled(text: str, template: str) -> bool:
    return bool(_PLACEHOLDER.fullmatch(text)) or f"<{text}>" in template


def _is_an_example(text: str, block: re.Match[str]) -> bool:
    """In a code fence, with the reply going on about it."""
    before, after = text[: block.start()], text[block.end() :]
    is_fenced = len(_FENCE.findall(before)) % 2 == 1
    says_more = len(before) > _LEAD_IN_LENGTH or bool(after.strip("`~ \n"))
    return is_fenced and (says_more or bool(re.search(r"example|template|format|looks? like", before, re.I)))
