"""Removes secrets from text. Redact before cutting: half a key is no longer recognised."""

import re

import redact_secret

from learnings_assets.domain.text import printable

REDACTED = "[REDACTED]"

# A value that is plainly not code or a placeholder: it holds a digit, and no call or variable.
_VALUE = r"(?=[^\s\"'`&]*\d)[^\s\"'`&$<>(){}\[\],;]{6,}(?![^\s\"'`&,;)}])"

# What the scanner misses. A rule runs only if one of its hints is in the lower-cased text, and
# removes its group `secret` if it has one.
_RULES = [
    (hints, re.compile(pattern))
    for hints, pattern in [
        (("sk-",), r"(?<![A-Za-z0-9])sk-(?:(?:ant|proj|svcacct|admin|or)-[\w-]{12,}|[A-Za-z0-9]{32,})"),
        (("akia", "asia"), r"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b"),
        (("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"), r"\b(?:gh[pousr]|github_pat)_\w{20,}"),
        (("xox",), r"\bxox[abeprs]-[A-Za-z0-9-]{10,}"),
        (  # a key whose end is cut off
            ("private key",),
            r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----"
            r"(?:(?:\s|\\n)+(?:\d+[→\t:]\s*)?(?:[A-Za-z0-9+/=]{16,}|(?:Proc-Type|DEK-Info): \S+))+",
        ),
        (  # and one whose start is
            ("private key",),
            r"(?m)^(?:[A-Za-z0-9+/=]{4,80}\n){1,200}-----END [A-Z ]*PRIVATE KEY[A-Z ]*-----",
        ),
        (
            ("mysql", "mariadb"),
            r"\b(?:mysql|mariadb)[\w-]*\b[^\n|;&]{0,300}?\s-p(?P<secret>'[^'\n]+'|\"[^\"\n]+\"|[^\s$\[`]\S*)",
        ),
        (("://",), r"://[^\s/:@]{0,100}:(?P<secret>[^\s/@$\[{<][^\s/@]{2,200})@"),
        (
            ("token=", "key=", "secret=", "sig=", "signature=", "password="),
            r"(?i)[?&][\w-]{0,30}(?:token|key|secret|sig|signature|password)=(?P<secret>[\w.~%+/=-]{8,})",
        ),
        (
            ("passw", "secret", "token", "api_key", "api-key", "apikey"),
            r"(?i)(?:(?:password|passwd|secret|api[_-]?key|[_-]token)[\"']?(?: ?[:=] ?| is )"
            rf"|--(?:password|token|secret|api-key) )[\"']?(?P<secret>{_VALUE})",
        ),
    ]
]


def redact(text: str) -> str:
    """`text`, printable, with every secret that is recognised replaced. Commit hashes stay."""
    text = printable(text)
    spans = [(finding.start, finding.end) for finding in redact_secret.scan(text)]
    lowered = text.lower()
    for hints, rule in _RULES:
        if any(hint in lowered for hint in hints):
            spans += [found.span("secret" if rule.groupindex else 0) for found in rule.finditer(text)]
    if not spans:
        return text
    kept, position = [], 0
    for start, end in sorted(spans):
        if start >= position:
            kept += [text[position:start], REDACTED]
        position = max(position, end)
    return "".join([*kept, text[position:]])
