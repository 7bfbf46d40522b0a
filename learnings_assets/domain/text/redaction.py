"""Removes secrets from text. Redact before cutting: half a key is no longer recognised.

Vendors' formats come mostly from `redact-secret`; names and places are our own rules. It is a beta with one
author, so it is pinned, and its guesses from nearby words count only if the value passes our checks. No
scanner does without our rules, and it knows the most formats at the smallest size. Each alone, on made-up
secrets (the last two counts on `tests/domain/secret_forms.py`, which our rules were developed on):

                                  keys of 46   by name or place, of 342   lookalikes hit, of 36   wheel
    redact-secret 0.1.0b15            37                 91                        8              0.8 MB
    betterleaks-py 2.0.0              34                120                        3              22 MB+
    kingfisher-secret-scanner 1.5.0   34                  9                        0              14 MB+
    detect-secrets 1.5.0, no entropy   8                 38                        1              Python
    redact-secret with our rules      45                342                        0
"""

import re
from bisect import bisect_left
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate

import redact_secret

from learnings_assets.domain.text.secret_labels import labelled_spans
from learnings_assets.domain.text.secret_places import hints_in, placed_spans
from learnings_assets.domain.text.secret_values import HASH, is_code, is_random, is_stand_in
from learnings_assets.domain.text.strings import printable

REDACTED = "[REDACTED]"

Span = tuple[int, int]

_SHORT = 300  # tool names, statuses and paths repeat, and are most of the calls
_MAX_PASSES = 5
# By default the scanner refuses a long text, or one with many findings.
_NO_LIMITS = redact_secret.WholeInputLimits(max_input_bytes=2**40, max_findings=2**31)
_ESCAPE = re.compile(r"""\\{1,8}+(?:([nrt"'/])|u(?![dD][89a-fA-F])([0-9a-fA-F]{4}))""")
_UNESCAPED = {"n": "\n", "r": "\n", "t": "\t"}
# The scanner takes any hash near a vendor's name for that vendor's key, unless we ask for a label.
_LABELLED = re.compile(r"(?i)(?:key|token|secret|password|auth)\w*+(?: is)?\W{1,6}$")


def redact(text: str) -> str:
    """Return `text` made printable, with every recognised secret replaced. Commit hashes stay."""
    return _redact_short(text) if len(text) <= _SHORT else _redact(text)


def _redact(text: str) -> str:
    text = printable(text)
    try:
        # Taking one secret out can lay bare the next, as when two keys are run together.
        for _ in range(_MAX_PASSES):
            before, text = text, _redact_spans(text, _spans_through_escapes(text))
            if text == before:
                break
    except redact_secret.SecretScanError:
        return REDACTED  # what could not be checked is not kept
    return text


_redact_short = lru_cache(maxsize=2**14)(_redact)


def may_hold_secret(parts: Sequence[str], wholes: Sequence[str]) -> bool:
    """Return whether redacting some printable texts could change these parts of them.

    That is quicker than redacting, since our own patterns run on the parts alone.
    """
    parts, wholes = ([_ESCAPE.sub(_unescaped, text) for text in texts] for texts in (parts, wholes))
    hints = frozenset().union(*map(hints_in, wholes))
    try:
        if any("PRIVATE KEY" in whole or _scanned_spans(whole) for whole in wholes):
            return True
    except redact_secret.SecretScanError:
        return True
    return any(any(labelled_spans(part)) or any(placed_spans(part, hints)) for part in parts)


def _secret_spans(text: str) -> list[Span]:
    return [*_scanned_spans(text), *labelled_spans(text), *placed_spans(text, hints_in(text))]


def _scanned_spans(text: str) -> list[Span]:
    findings = redact_secret.scan(text, limits=_NO_LIMITS)
    return [(finding.start, finding.end) for finding in findings if _is_credible(finding, text)]


def _is_credible(finding: redact_secret.Finding, text: str) -> bool:
    """Whether a finding stands. Those that rest on nearby words are often code or a commit's hash."""
    value = text[finding.start : finding.end]
    if HASH.fullmatch(value):
        return bool(_LABELLED.search(text, max(0, finding.start - 40), finding.start))
    if finding.type == "contextual_secret":
        return is_random(value, 12) and not is_stand_in(value) and not is_code(value)
    return len(value) > 16 or not is_stand_in(value)


def _spans_through_escapes(text: str) -> list[Span]:
    """Find secrets with escapes undone, since the `n` of an escaped line end would hide a key's start."""
    if "\\" not in text or not (escapes := list(_ESCAPE.finditer(text))):
        return _secret_spans(text)
    plain = _ESCAPE.sub(_unescaped, text)
    dropped = [0, *accumulate(len(escape[0]) - 1 for escape in escapes)]
    places = [escape.start() - count for escape, count in zip(escapes, dropped, strict=False)]
    return [
        (start + dropped[bisect_left(places, start)], end + dropped[bisect_left(places, end)])
        for start, end in _secret_spans(plain)
    ]


def _unescaped(escape: re.Match[str]) -> str:
    return chr(int(escape[2], 16)) if escape[2] else _UNESCAPED.get(escape[1], escape[1])


def _redact_spans(text: str, spans: list[Span]) -> str:
    kept, position = [], 0
    for start, end in sorted(spans):
        if start >= position:
            kept += [text[position:start], REDACTED]
        position = max(position, end)
    return "".join([*kept, text[position:]])
