"""Judges a value by its shape: a placeholder, code, a hash, a password that someone chose, or random."""

import re

_PIECE = re.compile(r"[A-Z]?[a-z]++|[A-Z]+(?![a-z])|\d++")
_PRONOUNCEABLE = re.compile(r"(?i)(?=[a-z]{3})(?=.*?[aeiouy])(?!.*?(?:[^aeiouy]{5}|q[^ul]|[jvz][^aeiouy]))")
_INNER_DIGITS = re.compile(r"[A-Za-z]\d++(?=[A-Za-z])")
_JUDGED = 200  # characters; the start of a long value tells enough

_TEMPLATE = re.compile(
    r"\\?\$(?:[{(]|\d$|env:|[A-Z_][A-Z0-9_]*+(?![a-z])|[a-z_]++(?:[A-Z][a-z]++)*+\d?(?!\w))"
    r"|%(?:[A-Za-z_]++%|\(|[sdvq](?![\w^!#*%]))|[#%]?\{[{%\w .:$\[\]'\"-]*+(?:\}|$)|<[\w .:|/-]++(?:>|$)"
    r"|\[[\w .:|…-]*+(?:\]|$)"
    r"|[*•…._#-]{3}|…|--?[a-z-]++(?:=|$)|![A-Za-z]++$|ENC[\[(]|arn:|[a-z]{2,10}+://|[A-Za-z]:\\"
    r"|(?:~|\.{1,2})/|/(?:[a-z._-]++\d?|Users|Library)(?:/|$)"
    r"|[\w./-]+\.(?:pem|key|crt|json|txt|ya?ml|env|p12|pub)$"
    r"|.*?(?:\$\{\w|\{\{|\.\.\.|…|\*{3}|[xX]{5}|\[REDACTED)"
)
_SAMPLE = re.compile(
    r"(?i)(?<![a-z])(?:your|example|placeholder|redacted|dummy|fake|mock|sample|invalid|test(?![a-z])|todo|xxx"
    r"|change[_-]?(?:me|this|it)|replace|insert)"
)
_LABEL = re.compile(r"(?i)pass(?:word|wd|phrase|$)|pwd|secret|token|key$|credential|here$")
_COMMON = re.compile(
    r"(?i)(?:true|false|none|null|nil|undefined|required|optional|string|str|text|bytes|boolean|bool|number"
    r"|object|unknown|varchar|u?int\d*|(?:sha|base|utf|md|aes|[rhe]s|ed)-?\d+|scram-sha-256|oauth2?|bearer|basic"
    r"|empty|hidden|masked|missing|default|enabled|disabled|incorrect|expired|prompt|input|value|await|self"
    r"|flags?|options?|arguments?|parameters?|with|from|instead|postgres|root|admin|guest|user|\W*)\W?"
)
_NAME = r"[A-Za-z_]\w*+"
_CODE = re.compile(
    rf"[&*!(\[\]@:]{{0,3}}(?P<head>{_NAME})(?:(?P<member>(?:[?!]?\.|::|->){_NAME})*+!?(?P<opens>[(\[{{<])?)"
)
HASH = re.compile(r"(?i)[0-9a-f]{7,64}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def words_of(name: str) -> list[str]:
    """Split a name in any of the usual spellings into lower-case words, without its numbers."""
    return [piece.lower() for piece in _PIECE.findall(name) if not piece.isdigit()]


def is_random(value: str, length: int = 8) -> bool:
    """Whether a value has at least this length, and is not mostly made of words."""
    if len(value) < length:
        return False
    value = value[:_JUDGED]
    if len(_INNER_DIGITS.findall(value)) >= 3 or (len(value) >= 32 and HASH.fullmatch(value)):
        return True
    pieces = _PIECE.findall(value)
    letters = [piece for piece in pieces if not piece.isdigit()]
    spoken = sum(len(piece) for piece in letters if _PRONOUNCEABLE.match(piece))
    return spoken < 0.6 * sum(map(len, letters))


def is_mixed(value: str) -> bool:
    """Whether a value mixes letters with digits or symbols, as no word or sentence does."""
    return (
        len(value) >= 6
        and " " not in value
        and bool(re.search(r"[A-Za-z]", value) and re.search(r"\d|\w[!@#$%^&*+]++\w", value))
    )


def is_stand_in(value: str) -> bool:
    """Whether a value takes a secret's place: a variable, a path, a type or a placeholder."""
    value = value[:_JUDGED]
    if len(value) < 4 or _COMMON.fullmatch(value) or _TEMPLATE.match(value):
        return True
    if _SAMPLE.search(value):
        return not any(is_random(part, 12) for part in re.split(r"[_.\s-]", value))
    if re.fullmatch(r"[A-Z]++\d?(?:_[A-Z]++\d{0,2}|_\d)++", value):
        return True
    return bool(_LABEL.search(value)) and not is_mixed(value) and not _is_phrase(value)


def _is_phrase(value: str) -> bool:
    """Whether a value that speaks of secrets was chosen as one, as `supersecretpassword` was."""
    return value.isalpha() and value.islower() and len(_LABEL.sub("", value)) >= 5


def is_code(value: str) -> bool:
    """Whether a value without quotes is an expression: a call, a member, or a variable named for a secret."""
    found = _CODE.match(value[:_JUDGED])
    if not found or len(_INNER_DIGITS.findall(found[0])) >= 2:
        return False
    if found["opens"]:
        return not (
            is_random(value[: found.end() + 12], 10) and re.search(r"[!@#%^]|\d[A-Z]", value[:_JUDGED])
        )
    if found.end() < len(value.rstrip("!?")):
        return False
    if found["member"]:
        return not re.search(r"\d{3}", found["member"]) and not is_random(value, 24)
    return bool(re.search(r"(?i)(?:password|secret|token|key)$", value)) and not value.islower()
