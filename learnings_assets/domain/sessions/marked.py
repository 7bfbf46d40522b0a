"""Finds the summary that an agent wrote between the markers, and tells it from a mention of one."""

import re

from msgspec.structs import replace

from learnings_assets.domain.sessions.events import Event
from learnings_assets.domain.sessions.session import Evidence, Summary
from learnings_assets.domain.sessions.summary_text import BEGIN_PATTERN, END_PATTERN, read_summary

_BLOCK = re.compile(rf"{BEGIN_PATTERN}((?:(?!{BEGIN_PATTERN}).)*?){END_PATTERN}", re.DOTALL)
_FENCE = re.compile(r"^ {0,3}(?:```|~~~)", re.MULTILINE)
_PLACEHOLDER = re.compile(r"<[^<>]*>|\[[^\[\]]*\]|\{.*\}|[.…\s]*|TODO|TBD")
# How an overview reads when it is still the instruction to write one.
_INSTRUCTION = re.compile(r"(?:\d|one|two)(?: ?[-–] ?| to | or )(?:\d|two|three|four) sentences\b", re.I)
_LEAD_IN_LENGTH = 200
_AS_ASKED = (
    r"(?:in|using|following|per|with) (?:the|your|that) (?:\w+ )?(?:format|template|form)"
    r"|(?:as |that )?(?:you )?(?:requested|asked(?: for)?)"
    r"|(?:of|for) (?:this|the|our|today's) (?:session|work)"
)
# A last sentence that hands the summary over, and does not say that it is from somewhere else.
_HANDS_OVER = re.compile(
    r"(?:^|[.!,—] )(?:(?:here(?: is|['’]s)|below is) (?:the|a|my|your|our) )?"
    r"(?:(?:session|final|requested|completed|full|filled-in|updated|wrap-up) )*(?:summary|record|wrap-up)"
    rf"(?:,? (?:{_AS_ASKED}))*[:.]?$",
    re.IGNORECASE,
)
_ILLUSTRATES = re.compile(
    r"example|sample|template|looks? like|for instance|made[- ]up|placeholder|hypothetical|illustrat"
    r"|fill (?:it |this )?in|(?:write|produce|generate) one|real one",
    re.IGNORECASE,
)
_SIGN_OFF = re.compile(
    r"(?:please |just )?(?:let me know|tell me|feel free|happy to|hope|anything else|is there anything"
    r"|(?:do you )?want me|would you like|shall i|should i|if you|thanks)\b.{0,200}",
    re.IGNORECASE,
)


def marked_summary(event: Event, template: str) -> Summary | None:
    """Return the last real summary in a main-thread reply or compaction, if any.

    `template` is the text that asks for one, whose placeholders are not content.
    """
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
    """Return whether a block is in a code fence, and shown or discussed rather than given as the answer."""
    before, after = text[: block.start()], text[block.end() :].strip("`~ \n")
    fences = list(_FENCE.finditer(before))
    if len(fences) % 2 == 0:
        return False
    if _ILLUSTRATES.search(after):
        return True
    lead_in = before[: fences[-1].start()].strip()
    last_line = lead_in.rpartition("\n")[2].strip("#*_ ")
    if handed := _HANDS_OVER.search(last_line):
        # Of a long reply, the earlier parts tell of the work, which may well have been on a template.
        opening = lead_in.rpartition("\n\n")[2].rpartition(handed[0])[0]
        return bool(re.search(r"example|looks? like|for instance", opening, re.IGNORECASE))
    if len(before) > _LEAD_IN_LENGTH or _ILLUSTRATES.search(before) or "format" in before.lower():
        return True
    shows_something_else = last_line.endswith(":") and "summary" not in last_line.lower()
    return bool(after) and (shows_something_else or not _SIGN_OFF.fullmatch(after))
