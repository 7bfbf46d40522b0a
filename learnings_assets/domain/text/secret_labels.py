"""Finds the value that follows a name such as `password` or `apiKey`, in any file format or language.

The more a name and its punctuation say, the less the value has to: anything after `DB_PASSWORD=` is
a secret, while `key: ` needs a long random value.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from learnings_assets.domain.text.secret_values import (
    HASH,
    is_code,
    is_mixed,
    is_random,
    is_stand_in,
    words_of,
)

Kind = Literal["password", "token", "key"]

_QUOTE = r"[\"'`]"
_NUMBERED = r"\s{1,40}+(?:\d{1,6}+[?\t:]\s{0,40}+|[+-] {1,40}+)?"  # the next line, also in a listing or diff
# It runs on lower-case ASCII. The groups say how the name is tied to its value.
_LABEL = re.compile(
    r"(?:p(?:ass|w|sk|at\b|in\b|epper)|s(?:ecret|alt|eed|essionid|essid)|token|key|auth(?!or(?!iz))|cred|dockerconfig)"
    r"[\w-]{0,40}+(?P<end>)(?:"
    rf"{_QUOTE}?(?:,?{_NUMBERED})?{_QUOTE}?(?P<paired>value){_QUOTE}? ?[:=] ?"
    r"|(?P<element>\"?>(?:<!\[cdata\[)?|</(?:key|name)>\s{0,40}+<(?:string|value)>)"
    r"|\" \{[^{}]{0,200}?(?P<default>default|value) {1,20}+= "
    rf"|(?:: &?[\w'\[\] |]{{3,20}}?(?= = )| string(?= = )|\[\]|{_QUOTE}?\]?\*{{0,2}})[ \t]{{0,40}}+"
    r"(?P<assigned>=>|[:?]?=(?![=~])|:(?![:=]))(?:\*\*(?= ))?[ \t]{0,40}+(?:[|>]-?\n[ \t]{1,40}+)?"
    rf"|(?P<called>\(|{_QUOTE}, {{0,20}}+|{_QUOTE}?[\])]? (?:===?|\|\||\?\?|or) )(?=[bu]?{_QUOTE})"
    r"|(?P<said>(?: (?:for|of|on) [\w .@-]{1,40}?)?(?:(?: is| was| to)(?: now)?:?|:)\s{1,4}+|`? {1,40}+\| ++)"
    rf"|{_QUOTE}?(?P<spaced>[ \t]{{1,40}}+)(?:(?:--body|--value|--secret-string|-b)[ =])?"
    r")(?:(?:\[\]byte|[\w.]{0,20}secret\w{0,6})\((?=[\"']))?"
    r"(?=[^\s]{4}|[\"'])"
)
_NAME = re.compile(r"[\w.-]*+(?: [A-Za-z]{2,12}\b)?")  # backwards
_VALUE = re.compile(
    r"[bruN@]?(?:\"{3}|'{3}|(?=[\"'`]))(?P<quote>[\"'`]?)(?P<quoted>(?:(?<=\")[^\"\n]|(?<=')[^'\n]|(?<=`)[^`\n])"
    r"(?(quote)(?:(?!(?P=quote)).){0,400}+|[^\"'\n]{0,400}+))(?=[\"'`](?!\w))"
    r"|[\"'`]?(?P<bare>[^\s\"'`]{1,300}+(?:[\w+/-]*+=*+))"
)
# Where a value without quotes ends early: at the next parameter, or at a closing tag.
_NEXT = re.compile(
    r"[&;,][A-Za-z][\w.-]{0,40}+=(?!=)|;(?:User|Initial|Data|Integrated|Persist|Connect\w*)$|&&|</|\]\]>"
)
_SCHEME = re.compile(
    r"(?i)[\"']?(?:bearer|basic|token|bot|apikey|api-key|ssws|splunk|oauth|key|\w{1,12}-key) "
)

_PASSWORD = re.compile(
    r"(?:pass ?(?:word|wd|phrase|code)|pwd|\bpw|\bpsk|secret|(?:require|store|ssh|key|src|dest)pass"
    r"|(?:db|database|mysql|pg|postgres|redis|mongo|rabbitmq|smtp|mail|imap|ftp|ldap|proxy|admin|root|user"
    r"|auth|become|ssh|vault) ?pass|masterauth|\b(?:bind|root)pw"
    r"|(?:encryption|master|secret) ?key(?: base)?)$"
)
_TOKEN = re.compile(
    r"(?:token|\bpass|auth|authorization|credentials?|\bcreds|\bpat|pepper|otp seed|jsessionid|phpsessid"
    r"|(?:api|access|private|signing|license|auth|account|app|client|shared|subscription) ?keys?(?: data)?)$"
)
_KEY = re.compile(r"(?:\b(?:keys?|salt|tokens?|secrets?|password|passwd)\b|[a-z]key$|docker ?config)")
_NO_SECRET = re.compile(
    r"\b(?:pub|public|publishable|cache|sort|partition|primary|foreign|idempotency|object|storage|gpg|site"
    r"|commit|host|row|dedupe?|routing|lookup|unique|s) ?keys?\b"
    r"|(?:page|next|continuation|cancel\w*|sync) token$"
    r"|(?:key|token|secret|password)s? .*\b(?:ids?|names?|file|path|dir|ur[il]|arn|ref|type|sha|hash|digest"
    r"|fingerprint|prefix|version|commit|address|at|header|regex|pattern)$"
)
_PATH = re.compile(r"[a-z]{4}[/.-][a-z]{3,}[/.-]|\.[a-z]{2,4}$")
_PROSE = re.compile(r"^\W|[/(=]|\.[a-z]|^\d+-?[a-z]+$")  # digits that a sentence may hold: `v2.md`, `64-bit`
_SHORTEST_KEY = 16
_NAME_LENGTH = 64
_MAX_SEPARATORS = 20  # a value with more is a run of other things


class _Pair(NamedTuple):
    """A name and its value, with a little of the text on either side."""

    label: re.Match[str]
    lead: str
    name: str
    value: str
    rest: str
    is_quoted: bool

    @property
    def is_word(self) -> bool:
        """Whether the name could be a word of a sentence."""
        name = self.name
        return not (name.startswith("-") or "_" in name or name.isupper() or "api" in name.lower())

    @property
    def is_loose(self) -> bool:
        """Whether the value may only happen to follow the name."""
        return bool(self.label["called"] or self.label["said"] or (self.label["spaced"] and self.is_word))


def labelled_spans(text: str) -> Iterator[tuple[int, int]]:
    """Yield where each value lies that its name shows to be a secret."""
    lowered = text.encode("ascii", "replace").lower().decode()  # unlike `lower` alone, it keeps the length
    position = 0
    while label := _LABEL.search(lowered, position):
        position = label.end("end")
        before = text[max(0, position - _NAME_LENGTH) : position]
        name = _name_ending(before)
        if not (kind := _kind_of(name)):
            continue
        start, value, is_quoted = _value_at(text, label.end())
        if not is_quoted and value.count("=") + value.count(":") > _MAX_SEPARATORS:
            position = max(position, start + len(value) - _NAME_LENGTH)
            continue
        name, end = name.rpartition(" ")[2], start + len(value)
        pair = _Pair(label, before.removesuffix(name), name, value, text[end : end + 4], is_quoted)
        if _is_secret(pair, kind):
            position = end
            yield start, end


def _name_ending(text: str) -> str:
    """The name that `text` ends with, and the word before it, as in `API key`."""
    found = _NAME.match(text[::-1])
    return found[0][::-1] if found else ""


@lru_cache(maxsize=4096)
def _kind_of(name: str) -> Kind | None:
    words = " ".join(words_of(name))
    if _NO_SECRET.search(words):
        return None
    if _PASSWORD.search(words):
        return "password"
    if _TOKEN.search(words):
        return "token"
    return "key" if _KEY.search(" ".join(words_of(name.rpartition(" ")[2]))) else None


def _value_at(text: str, position: int) -> tuple[int, str, bool]:
    """A value's start, its text and whether it is quoted, without a scheme such as `Bearer`."""
    scheme = _SCHEME.match(text, position)
    if not (found := _VALUE.match(text, scheme.end() if scheme else position)):
        return position, "", False
    if found["quoted"]:
        return found.start("quoted"), found["quoted"], True
    return found.start("bare"), _NEXT.split(found["bare"], maxsplit=1)[0].rstrip(",;.:)]}\\"), False


def _is_secret(pair: _Pair, kind: Kind) -> bool:
    if is_stand_in(pair.value) or (not pair.is_quoted and is_code(pair.value)) or _is_coincidence(pair):
        return False
    if kind == "key" and not pair.lead.endswith(("?", "&")):
        return _is_key(pair.name, pair.value)
    if kind == "password" and _is_setting(pair):
        return " " not in pair.value or (pair.value.islower() and "secret" not in pair.name.lower())
    if " " in pair.value or "://" in pair.value:
        return False
    return (
        _is_password(pair, kind)
        if kind == "password" or pair.name.lower().endswith("pass")
        else _is_token(pair)
    )


def _is_coincidence(pair: _Pair) -> bool:
    """Whether the name is a test's result, the end of a path, or a word before a commit or an id."""
    label, name = pair.label, pair.name
    if (
        label["spaced"]
        and pair.is_word
        and HASH.fullmatch(pair.value)
        and len(pair.value) in (7, 8, 12, 36, 40)
    ):
        return True
    if label["spaced"] or label["said"]:
        return name in ("pass", "PASS") or pair.lead.endswith("/")
    return name == "PASS" and label["assigned"] != "="


def _is_key(name: str, value: str) -> bool:
    may_be_id = name.lower().endswith("keys") or (name.lower() == "key" and len(value) in (36, 40, 64))
    alphabet = r"[^\s\\]++" if name.isupper() else r"(?:base64:|hex:)?[\w+/=.~%-]++"
    return (
        is_random(value, _SHORTEST_KEY)
        and bool(re.fullmatch(alphabet, value))
        and (is_mixed(value) or value.isalpha())
        and not (may_be_id and HASH.fullmatch(value))
        and not _PATH.search(value[:200])
    )


def _is_token(pair: _Pair) -> bool:
    value = pair.value
    if "\\" in value or "[" in value:  # a regular expression, as in `NAME_PAT`
        return False
    has_number = is_mixed(value) and len(value) >= 10 and sum(map(str.isdigit, value)) >= 3
    return (has_number and not pair.is_loose) or _is_opaque(pair)


def _is_password(pair: _Pair, kind: Kind) -> bool:
    """Whether the value is unlike a word or a variable, which could also stand where it does."""
    value = pair.value
    if pair.label["assigned"] and value.isdigit():
        return kind == "password" and len(value) >= 6
    if is_random(value, 12) and (pair.is_quoted or is_mixed(value)):
        return True
    is_variable = not pair.is_quoted and pair.rest[:1] in (",", ")") and re.fullmatch(r"[a-z_A-Z]+\d", value)
    if is_mixed(value) and not is_variable:
        return not (pair.is_loose and _PROSE.search(value))
    return _is_opaque(pair)


def _is_opaque(pair: _Pair) -> bool:
    value = pair.value
    is_one_piece = is_mixed(value) or (len(value) >= 12 and value.isalnum())
    return is_one_piece and is_random(value, 12 if pair.is_loose else 10)


def _is_setting(pair: _Pair) -> bool:
    """Whether the punctuation shows a literal value, so that even a plain word is a password."""
    label, lead, name, value, rest, is_quoted = pair
    if label["element"]:
        return rest.startswith(("</", "]]>"))
    if (
        label["paired"]
        or label["default"]
        or (label["called"] == "(" and name.rpartition(".")[2][:3] == "set")
    ):
        return True
    if label["spaced"]:
        is_directive = name.startswith("-") or (
            name.endswith(("pass", "auth", "pw")) and not lead[-1:].strip()
        )
        return is_directive and (is_quoted or not value.isupper()) and "secret" not in name
    if label["said"]:
        return is_quoted and not rest.startswith("`") and len(value) >= 12 and " " not in value
    if not label["assigned"]:
        return False
    if is_quoted:
        return not rest.startswith("`")
    is_tight = label["assigned"] == "=" and label.end() == label.end("end") + 1
    if is_tight and (name.isupper() or name.startswith("-") or lead.endswith((";", "?", "&")) or rest == ";"):
        return True
    is_whole_line = not lead.rpartition("\n")[2].strip(" \t+-→0123456789") and rest[:1] in ("", "\n")
    is_variable = re.fullmatch(r"[a-z]++(?:_[a-z]++|[A-Z][A-Za-z]*+)++|[A-Z][A-Za-z]++", value)
    return is_whole_line and len(value) >= 8 and not is_variable and not name.startswith(("self.", "this."))
