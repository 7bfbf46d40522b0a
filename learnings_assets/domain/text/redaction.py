"""Removes secrets from text. Redact before cutting: half a key is no longer recognised."""

import re
from bisect import bisect_left
from functools import lru_cache
from itertools import accumulate

import redact_secret

from learnings_assets.domain.text.strings import printable

REDACTED = "[REDACTED]"

Span = tuple[int, int]

_SHORT = 80  # tool names, statuses and paths repeat, and are most of the calls
_MAX_PASSES = 5
# By default the scanner refuses a long text, or one with many findings.
_NO_LIMITS = redact_secret.WholeInputLimits(max_input_bytes=2**40, max_findings=2**31)
_ESCAPE = re.compile(r"""\\{1,8}+(?:([nrt"'/])|u(?![dD][89a-fA-F])([0-9a-fA-F]{4}))""")
_UNESCAPED = {"n": "\n", "r": "\n", "t": "\t"}

# A value that is plainly not code or a placeholder: it holds a digit, and no call or variable.
_VALUE = r"(?=[^\s\"'`&\d]{0,200}+\d)[^\s\"'`&$<>(){}\[\],;]{6,4000}+(?![^\s\"'`&,;)}])"
# Where the context leaves no doubt, it needs no digit. Still it is no variable, path or placeholder.
_STAND_IN = (
    r"[$%<{\[(*…~/\\-]|\.{1,3}[/.\s]|[A-Z]++(?:_[A-Z0-9]++)++(?!\w)|[A-Za-z_]++\.[A-Za-z_.]++(?!\w)"
    r"|(?i:[a-z_-]{0,30}(?:pass(?:word|wd|phrase)?|pwd|secret|key|token|here)|x{3,}|your[a-z_-]*+|change_?me"
    r"|example|placeholder|redacted|undefined|required|optional|string|true|false|none|null|flag|option|with)(?![\w-])"
)
_WORD = r"[^\s\"'`&|$<>(){}\[\],;\\]{4,4000}+(?![^\s\"'`&|,;)}\\])"
_LITERAL = (
    rf"[\"']?(?!{_STAND_IN})"
    rf"(?P<secret>(?<==')[^'\n]{{4,200}}+(?=')|(?<= ')[^'\n]{{4,200}}+(?=')"
    rf"|(?<=\")\w[^\"\n$`\\]{{3,200}}+(?=\"(?!\w))|{_WORD})"
)
_OPAQUE = r"[\w.%+/=:-]{0,60}?(?=[A-Za-z]{0,40}+\d)(?=\d{0,40}+[A-Za-z])[A-Za-z0-9]{10}"
_ARGUMENTS = r"(?= )[^\n|;&`]{0,300}? "
_SERVICE = (
    r"(?:DB|DATABASE|MYSQL|PG|POSTGRES|REDIS|MONGO|SMTP|E?MAIL|IMAP|FTP|LDAP|PROXY|ADMIN|ROOT|USER|AUTH)"
)
_NO_SECRET = r"PUB|CACHE|SORT|PARTITION|PRIMARY|FOREIGN|IDEMPOTENCY|OBJECT|S3_KEY|STORAGE_KEY|GPG|SITE|COMMIT"
_COOKIE = r"[\w.-]{1,100}+=[^\s;\"'`\\]{0,4000}+"
# Where a line of a key begins, also in a numbered listing or a diff.
_KEY_LINE = r"[ \t]*+(?:\d+[→\t:][ \t]*+|[>+-](?!----E) ?)?"

# What the scanner misses. A rule runs only if one of its hints is in the lower-cased text, and
# removes its group `secret` if it has one. Every repeat is bounded or possessive, to stay linear.
_RULES = [
    (hints, re.compile(pattern))
    for hints, pattern in [
        (("sk-",), r"(?<![A-Za-z0-9])sk-(?:(?:ant|proj|svcacct|admin|or)-[\w-]{12,}|[A-Za-z0-9]{32,})"),
        (("akia", "asia"), r"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b"),
        (("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"), r"\b(?:gh[pousr]|github_pat)_\w{20,}"),
        (("xox",), r"\bxox[abeprs]-[A-Za-z0-9-]{10,}"),
        (  # a key whose end is cut off
            ("private key",),
            r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,10}-----"
            rf"(?:\s++{_KEY_LINE}(?:[A-Za-z0-9+/=]{{16,}}+|(?:Proc-Type|DEK-Info): \S+))++",
        ),
        (  # a key whose start is cut off
            ("private key",),
            rf"(?m)(?P<secret>(?:^{_KEY_LINE}[A-Za-z0-9+/=]{{1,80}}+\n)++"
            rf"{_KEY_LINE}-----END [A-Z ]{{0,20}}PRIVATE KEY[A-Z ]{{0,10}}-----)"
            rf"|(?:^{_KEY_LINE}[A-Za-z0-9+/=]{{1,80}}+\n)++",  # steps over other base64 in one go
        ),
        (
            ("mysql", "mariadb"),
            r"\b(?:mysql|mariadb)(?:dump|admin|import|-dump|-admin)?(?= )[^\n|;&]{0,300}?"
            r"(?<= )-p(?P<secret>'[^'\n]{1,200}'|\"[^\"\n$]{1,200}\"|[^\s$\[`\"']\S*)",
        ),
        (
            ("curl ",),
            r"\bcurl(?= )[^\n|;&]{0,300}? (?:-u ?|--user[ =])[\"']?[^\s:\"']{1,100}:"
            r"(?P<secret>[^\s$\[{<\"'][^\s\"']{2,200})",
        ),
        (("://",), r"://[^\s/:@]{0,100}:(?P<secret>[^\s/@$\[{<][^\s/\"'`,]{2,200})@"),
        (  # with a slash in it, unless that follows a port or leads to a scoped package
            ("://",),
            r"://[\w-]{0,100}+:(?!\d++[/?#]|(?i:port)/|[/$%])"
            r"(?P<secret>[^\s@\"'`,:\[{<]{3,200}+)(?<!/)@(?!sha256:)",
        ),
        (
            (" login ",),
            r"\b(?:docker|podman|buildah|nerdctl|skopeo|oras|registry|az|oc|cf) login"
            rf"{_ARGUMENTS}(?:-p[ =]?|--password[ =]){_LITERAL}",
        ),
        (("sshpass",), rf"\bsshpass(?: -v)? -p ?{_LITERAL}"),
        (("redis-cli", "valkey-cli"), rf"\b(?:redis|valkey)-cli{_ARGUMENTS}(?:-a|--pass) {_LITERAL}"),
        (
            ("mongosh", "mongodump", "mongorestore"),
            rf"\bmongo(?:sh|dump|restore){_ARGUMENTS}(?:-p|--password)[ =]{_LITERAL}",
        ),
        (("sqlcmd",), rf"\bsqlcmd{_ARGUMENTS}-P ?{_LITERAL}"),
        (
            ("password=", "passwd=", "passphrase=", "pass=", "pwd=", "secret=", "_key="),
            rf"(?:PASSWORD|PASSWD|PASSPHRASE|SSHPASS|_SECRET|{_SERVICE}_?(?:PASS|PWD)"
            rf"|(?:ENCRYPTION|MASTER|SECRET)_KEY)=(?!=){_LITERAL}",
        ),
        (
            ("_pass", "_pwd"),
            rf"(?:_PASS|_PWD|(?i:{_SERVICE}_(?:pass|pwd)))[\"']?(?: ?[:=] ?)[\"']?"
            rf"(?!{_STAND_IN}|[\d.]++(?!\w))(?P<secret>{_VALUE})",
        ),
        (  # the name of a key says little, so its value must look random
            ("_key",),
            rf"\b(?![A-Z0-9_]{{0,40}}?(?:{_NO_SECRET}))[A-Z][A-Z0-9_]{{0,40}}_KEY[\"']?(?: ?[:=] ?)[\"']?"
            rf"(?!{_STAND_IN}|[\w/-]{{1,200}}+\.[a-z]{{2,4}}\b)(?={_OPAQUE})(?P<secret>{_VALUE})",
        ),
        (
            ("cookie",),
            r"(?:\b[Cc]ookie[\"']?: ?|--cookie )[\"']?"
            rf"(?=(?:{_COOKIE}; ?){{0,30}}?(?:[\w.-]{{1,100}}+={_OPAQUE}"
            rf"|(?i:[\w.-]{{0,30}}(?:sess|sid|auth|token)\w{{0,20}})=(?!{_STAND_IN})[\w.%+/=-]{{8}}))"
            rf"(?P<secret>{_COOKIE}(?:; ?{_COOKIE})*+)",
        ),
        (
            ("token=", "key=", "secret=", "sig=", "signature=", "password="),
            r"(?i)[?&][\w-]{0,30}(?:token|key|secret|sig|signature|password)=(?P<secret>[\w.~%+/=-]{8,})",
        ),
        (("bearer ",), rf"\b[Bb]earer (?=[\w.~+/=-]{{16}})(?P<secret>{_VALUE})"),
        (
            ("passw", "secret", "token", "_key", "-key", "apikey", "accesskey"),
            r"(?i)(?:(?:password|passwd|secret|(?:api|secret|access)[_-]?key|[_-]token)"
            rf"[\"']?(?: ?[:=] ?| is )|--(?:password|token|secret|api-key) )[\"']?(?P<secret>{_VALUE})",
        ),
    ]
]
_HINTS = [(hint, rule) for hints, rule in _RULES for hint in hints]


def redact(text: str) -> str:
    """Return `text` made printable, with every recognised secret replaced. Commit hashes stay."""
    return _redact_short(text) if len(text) <= _SHORT else _redact(text)


def _redact(text: str) -> str:
    text = printable(text)
    try:
        # Taking one secret out can lay bare the next, as when two keys are run together.
        for _ in range(_MAX_PASSES):
            before, text = text, _redact_spans(text, _secret_spans(text) + _escaped_secret_spans(text))
            if text == before:
                break
    except redact_secret.SecretScanError:
        return REDACTED  # what could not be checked is not kept
    return text


_redact_short = lru_cache(maxsize=4096)(_redact)


def _secret_spans(text: str) -> list[Span]:
    spans = [(finding.start, finding.end) for finding in redact_secret.scan(text, limits=_NO_LIMITS)]
    lowered = text.lower()
    for rule in {rule for hint, rule in _HINTS if hint in lowered}:
        spans += [found.span("secret" if rule.groupindex else 0) for found in rule.finditer(text)]
    return [(start, end) for start, end in spans if start < end]


def _escaped_secret_spans(text: str) -> list[Span]:
    """Find secrets in text with escapes, where the `n` of an escaped line end hides a key's start."""
    if "\\" not in text or not (escapes := list(_ESCAPE.finditer(text))):
        return []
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
