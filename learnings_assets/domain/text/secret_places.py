"""Finds secrets that no name points to: by their prefix, or their place in a URL, a command or a file."""

import re
import string
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

from learnings_assets.domain.text.secret_values import is_mixed, is_random, is_stand_in


def _is_literal(value: str) -> bool:
    return not is_stand_in(value)


def _is_password(value: str) -> bool:
    return _is_literal(value) and (is_mixed(value) or is_random(value, 12))


def _is_token(value: str) -> bool:
    return _is_literal(value) and is_random(value, 12)


def _is_session(cookies: str) -> bool:
    pairs = (cookie.partition("=") for cookie in cookies.split(";"))
    return any(
        _is_token(value) or (re.search(r"(?i)sess|sid|auth|token", name) and _is_literal(value))
        for name, _, value in pairs
    )


class _Rule(NamedTuple):
    """Removes its group `secret`, if `accepts` that. Repeats are bounded or possessive, to stay linear."""

    hints: str  # it runs if the text has one of these words, or this one of `_MARKS`
    pattern: str
    accepts: Callable[[str], bool] = _is_literal


_ARGUMENT = r"[\"']?(?P<secret>(?<=')[^'\n]{1,200}+(?=')|(?<=\")[^\"\n]{1,200}+(?=\")|[^\s\"'`;|]{1,200}+)"
_ARGUMENTS = r"(?= )(?:\\\n|\n(?= {1,12}+-)|[^\n|;&`]){0,300}? "
_QUOTED = r"[\"'](?P<secret>[^\"'\n]{1,200}+)[\"']"
_COOKIE = r"[\w.-]{1,100}+=[^\s;\"'`\\]{0,4000}+"
# Where a line of a key begins, also in a numbered listing or a diff.
_KEY_LINE = r"[ \t]*+(?:\d+[→\t:][ \t]*+|[>+-](?!----E) ?)?"
_KEY_EDGE = r"[A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,10}-----"

# Programs, and what comes before the password on their command line.
_PASSWORD_OPTIONS = {
    "mysql mysqldump mysqladmin mysqlimport mysqlsh mariadb 7z 7za": r"-p(?! )",
    "sshpass mongo mongosh mongodump mongorestore mongoexport cqlsh": r"(?<!ssh )-p ?(?!\d{1,5}\b)",
    "login": r"-p[ =]?(?!\d{1,5}\b)",
    "sqlcmd bcp osql isql zip unzip ipmitool mosquitto_pub mosquitto_sub": r"-P ?",
    "redis-cli valkey-cli": r"(?:-a|--pass|AUTH|auth) ",
    "ldapsearch ldapadd ldapmodify ldapdelete ldapwhoami add-generic-password": r"-w ?",
    "curl xh": r"(?:-[a-zA-Z]{0,4}[uU] ?|-a |--(?:user|proxy-user|auth)[ =])[\"']?[^\s:\"']{1,100}+:",
    "smbclient": r"-U ?[\"']?[^\s%]{1,100}+%",
    "lftp": r"-u [^\s,]{1,100}+,",
    "openssl": r"(?:-k |-pass(?:in|out|word)? [\"']?pass:)",
    "ssh-keygen": r"-[NP] ",
    "htpasswd": r"-[a-zA-Z]{0,4}b[a-zA-Z]{0,4}(?: [^\s|>;&]{1,200}+){1,4} (?![|>;&])",
    "rabbitmqctl": r"(?:add_user|change_password) \S{1,100}+ ",
    "mysqladmin": r"password ",
    "sqlplus expdp impdp": r"\w{1,40}+/(?=[^\s@]{1,100}+@)",
    "vault": r"login ",
    "snmpwalk snmpget": r"-[cAX] (?!public)",
}
_SIGN_INS = (
    "auth",
    "auth=",
    "login",
    "connect",
    "connection",
    "credential",
    "credentials",
    "authenticate",
    "authentication",
    "pdo",
    "mysqli",
)
_WEBHOOKS = (
    r"hooks\.slack\.com/(?:services|workflows|triggers)/(?:[A-Z0-9]{1,20}+/){1,3}",
    r"(?:\w{1,10}\.)?discord(?:app)?\.com/api/(?:v\d+/)?webhooks/\d{1,30}+/",
    r"api\.telegram\.org/bot\d{1,20}+:",
    r"[^\s\"'/]{1,100}+/(?:[\w@.-]{1,80}+/){0,4}?"
    r"(?i:incomingwebhook|with/key|integration|hooks/catch/\d{1,20}+)/",
    r"[^\s\"'/]{1,100}+/(?:[\w.-]{1,40}+/){0,4}?(?:\w{1,10}_)?(?:web)?hooks?/",
    r"hc-ping\.com/|[\w.-]{1,40}\.(?:infura\.io/v3|alchemy\.com/v2)/",
)

_RULES = [
    _Rule(
        "sk", r"(?<![A-Za-z0-9])(?P<secret>sk-(?:(?:ant|proj|svcacct|admin|or)-[\w-]{12,}|[A-Za-z0-9]{32,}))"
    ),
    _Rule("IA", r"(?P<secret>A(?<!\wA)[KS]IA[A-Z0-9]{16})\b", bool),
    _Rule(
        "ya29 sq0atp sq0csp tskey figd pscale age",
        r"\b(?P<secret>(?:ya29\.|sq0(?:atp|csp)-|tskey-|figd_|pscale_(?:pw|tkn)_|AGE-SECRET-KEY-)[\w.-]{19,}[\w-])",
    ),
    _Rule("1//0", r"\b(?P<secret>1//0[\w-]{40,}+)"),
    _Rule("key", r"key-(?<![\w-]key-)(?P<secret>[0-9a-f]{32})\b"),
    _Rule("ghp gho ghu ghs ghr pat", r"\b(?P<secret>(?:gh[pousr]|github_pat)_\w{20,})"),
    _Rule("xoxa xoxb xoxe xoxp xoxr xoxs", r"\b(?P<secret>xox[abeprs]-[A-Za-z0-9-]{10,})"),
    _Rule(  # a key whose end is cut off
        "private",
        rf"(?P<secret>-----BEGIN {_KEY_EDGE}"
        rf"(?:\s++{_KEY_LINE}(?:[A-Za-z0-9+/=]{{16,}}+|(?:Proc-Type|DEK-Info): \S+))++)",
        bool,
    ),
    _Rule(  # a key whose start is cut off
        "private",
        rf"(?m)(?P<secret>(?:^{_KEY_LINE}[A-Za-z0-9+/=]{{1,80}}+\n)++{_KEY_LINE}-----END {_KEY_EDGE})"
        rf"|(?:^{_KEY_LINE}[A-Za-z0-9+/=]{{1,80}}+\n)++",  # steps over other base64 in one go
        bool,
    ),
    _Rule("putty", r"Private-Lines: \d{1,3}\s(?P<secret>(?:\s?[A-Za-z0-9+/=]{4,80}+(?!-))++)", bool),
    _Rule("openvpn", r"Static key V1-----\s++(?P<secret>[0-9a-f\s]{32,}+)", bool),
    _Rule(  # the same in base64, where `PRIVATE` has three spellings
        "LS0tLS1",
        r"(?P<secret>LS0tLS1CRUdJTi[A-Za-z0-9]{0,16}?(?:UFJJVkFU|BSSVZBVE|QUklWQVRF)[\w+/=]*+)",
        bool,
    ),
    _Rule(  # password hashes, as in htpasswd and shadow
        "$",
        r"(?P<secret>\$(?:2[abxy]\$\d\d|apr1|[156y]|argon2\w{1,2}|scrypt|pbkdf2[\w-]{0,8})\$[\w./$=,+-]{20,}+)",
        bool,
    ),
    _Rule("sha ssha", r"\{S?SHA\}(?P<secret>[A-Za-z0-9+/=]{20,}+)", bool),
    _Rule("://", r"://[^\s/:\"'`]{0,100}+:(?P<secret>(?!\d++[/?#])[^\s/\"'`]{3,200})@(?=[\w\[$<{])"),
    _Rule(  # with a slash in it, unless that follows a port or leads to a scoped package
        "://",
        r"://[\w-]{0,100}+:(?!\d++[/?#]|(?i:port)/|[/$%])(?P<secret>[^\s@\"'`,:\[{<]{3,200}+)(?<!/)@(?!sha256:)",
    ),
    _Rule("://", r"://(?P<secret>[\w-]{16,200}+):?(?:x-oauth-basic)?@", _is_token),
    _Rule(
        "://", rf"://(?:{'|'.join(_WEBHOOKS)})(?P<secret>[\w-]{{5,200}}+(?:/[\w-]{{16,200}}+)*+)", _is_token
    ),
    _Rule(
        "webhook",
        r"(?i:webhook(?:_?url)?)[\"']? ?[:=] ?[\"']?https://[\w./@-]{1,200}/(?P<secret>[\w-]{16,}+)",
        _is_token,
    ),
    _Rule(
        "sig signature code appid",
        r"[?&][\w-]{0,10}?(?i:sig|signature|code|appid)=(?P<secret>[\w.~%+/=-]{16,}+)",
        _is_token,
    ),
    _Rule("jwt", rf"jwt\.(?:sign|verify|encode|decode)\((?:\w{{1,40}}+|\{{[^{{}}]{{0,200}}+\}}), ?{_QUOTED}"),
    _Rule("pragma", rf"(?i:pragma (?:re)?key) ?= ?{_QUOTED}"),
    _Rule("wandb", r"wandb(?: login(?: --\w{1,12})? |\.login\(key=[\"'])(?P<secret>\w{16,}+)", _is_token),
    _Rule(  # Twilio's token, after its account's id
        "twilio client curl", r"\bAC[0-9a-f]{32}[\"']?[,:]\s{0,20}+[\"']?(?P<secret>[0-9a-f]{32})\b", bool
    ),
    _Rule(  # typed into a form by a browser's test
        "fill type keys sendkeys",
        rf"(?i:password)[^\s,()]{{0,20}}+(?:\)\.(?:fill|type|send_?[kK]eys)\(|, ){_QUOTED}",
        _is_password,
    ),
    _Rule(  # a user and a password, in a sentence
        "log login sign credentials creds",
        r"(?i:(?:log ?in|sign in|credentials|creds)(?: with| as| are| is|:)) `?[\w.+@-]{1,80}+`? / `?"
        r"(?P<secret>[^\s`]{5,80}[^\s`.,])",
        _is_password,
    ),
    _Rule("sonar", r"sonar\.login=(?P<secret>\w{16,}+)", _is_token),
    _Rule("vault approle", r"(?i:secret_id)[\"']? ?[:=] ?[\"']?(?P<secret>[0-9a-f-]{36})"),
    _Rule("tcp unix", r":(?P<secret>[^\s:\"'`]{3,100})@(?:tcp|unix)\("),
    _Rule("jdbc", r"jdbc:oracle:\w{1,8}:\w{1,40}+/(?P<secret>[^\s@]{1,100}+)@"),
    _Rule(  # pgpass
        ":",
        r"(?m):(?:[56]\d{3}|[12]543\d|\*):(?:[A-Za-z_][\w-]{0,60}+|\*):[A-Za-z_][\w.@-]{0,60}+:"
        r"(?P<secret>[^\s\"']{4,200}+)(?=$|[\"']| >)",
    ),
    _Rule("password", rf"\b(?:machine|login) \S{{1,100}}+\s{{1,20}}+password {_ARGUMENT}"),
    _Rule(
        "identified",
        rf"(?i)\bidentified (?:with \w{{1,40}} )?by (?:password )?(?=[\"']|[a-z_]{{0,40}}\d){_ARGUMENT}",
    ),
    _Rule(
        "password",
        rf"(?i)\b(?:create|alter) (?:user|role|login) [^;]{{1,200}}?password\s{{1,9}}+(?:= ?)?[EN]?{_QUOTED}",
    ),
    _Rule("password", rf"(?i)\bset password for [^\s=]{{1,100}}+ ?= ?(?:password\()?{_QUOTED}"),
    _Rule(  # a user and a password, as arguments
        "auth login httpbasicauth basicauth setbasicauth getconnection networkcredential connect authenticate"
        " usernamepasswordcredentials passwordauthentication pdo mysqli",
        rf"\((?i:{'|'.join(f'(?<={name}.)' for name in _SIGN_INS)})"
        rf"(?:[^\s,()]{{1,200}}+, ?){{1,2}}{_QUOTED}",
        _is_password,
    ),
    _Rule("http https", rf"https? (?:-a|--auth)[ =][\"']?[^\s:\"']{{1,100}}+:{_ARGUMENT}"),
    _Rule("bearer", r"\b[Bb]earer (?P<secret>[\w.~+/=-]{16,}+)", _is_token),
    _Rule(
        "cookie curl",
        rf"(?:\b[Cc]ookie[\"']?: ?|--cookie | -b )[\"']?(?P<secret>{_COOKIE}(?:; ?{_COOKIE})*+)",
        _is_session,
    ),
    _Rule(
        "echo printf",
        rf"(?:echo|printf)(?: -n| [\"']?%s[\"']?)? {_ARGUMENT}[\"']? ?\|[^\n|;&]{{0,200}}?"
        r"(?:--password-stdin|sudo -S|--with-token|secret (?:set|put|create))",
    ),
    _Rule("net", rf"net user \S{{1,100}}+ (?!/){_ARGUMENT}", _is_password),
    _Rule(
        "password", r"(?i:password)[=:] ?(?P<secret>(?:[a-z]{4} ){3}[a-z]{4})(?![^\n])"
    ),  # Google's, for apps
    _Rule("chpasswd", r":(?P<secret>[^\s:\"']{1,200}+)[\"']? ?\| ?(?:sudo )?chpasswd"),
    _Rule("securestring", rf"ConvertTo-SecureString (?:-String )?{_QUOTED}"),
    *(
        _Rule(
            " ".join(max(re.split(r"[_-]", program), key=len) for program in programs.split()),
            rf"\b(?:{programs.replace(' ', '|')})(?:-dump|-admin)?{_ARGUMENTS}{option}{_ARGUMENT}",
        )
        for programs, option in _PASSWORD_OPTIONS.items()
    ),
]

_MARKS = ("://", ":", "$", "IA", "LS0tLS1", "1//0")  # hints that are no whole words
_BY_HINT: dict[bytes, list[_Rule]] = defaultdict(list)
for _rule in _RULES:
    for _hint in _rule.hints.encode().split():
        _BY_HINT[_hint].append(_rule)
_HINTS = frozenset(_BY_HINT)
_TO_WORDS = bytes(
    ord(chr(byte).lower() if chr(byte) in string.ascii_letters + string.digits else " ")
    for byte in range(256)
)
_compiled = cache(re.compile)  # most rules are never needed, and a process should start quickly


def hints_in(text: str) -> frozenset[bytes]:
    """Return the words and marks of a text that call for rules."""
    words = _HINTS.intersection(text.encode().translate(_TO_WORDS).split())
    return words.union(mark.encode() for mark in _MARKS if mark in text)


def placed_spans(text: str, hints: frozenset[bytes]) -> Iterator[tuple[int, int]]:
    """Yield where each secret lies that the rules for these hints find."""
    for rule in {rule for hint in hints for rule in _BY_HINT[hint]}:
        for found in _compiled(rule.pattern).finditer(text):
            if found["secret"] and rule.accepts(found["secret"]):
                yield found.span("secret")
