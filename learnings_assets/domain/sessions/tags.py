"""The tags that end a summary's bullet, such as `(human)` and `(unresolved — ticket created: id)`."""

import re

from learnings_assets.domain.text.strings import one_line

_GROUP = re.compile(r"[*_`]{0,4}(?:\(((?:[^()]|\([^()]*+\))*+)\)|\[([^\[\]]*+)\](?!\())[*_`]*")
_CLOSED = r"resolved|fixed|solved|worked around|workaround|mitigated"
_OPEN = (
    r"un-?resolved|unfixed|unsolved|(?:not(?: yet| fully)?|partially|partly|mostly) \w+|(?:still )?open"
    r"|diagnosed|(?:fix )?in progress|pending|blocked|deferred|ongoing|investigating|known issue"
)
STATUS = re.compile(rf"(?:status: *)?(?:(?P<open>{_OPEN})|{_CLOSED})\b", re.IGNORECASE)
# Words that contradict a "fixed". An adjective does not: "fixed, unresolved imports were the cause".
_TAKEN_BACK = re.compile(
    r"^[\w :]*\?|^(?:status: *)?\w+ (?:only )?(?:partially|partly|in part)\b"
    r"|(?:[,;(—–/]|\s-|\b(?:but|though|although|however|and|or)\b) *(?:(?:it|is|remains?|still) )*"
    r"(?:(?:un-?resolved|unfixed|unsolved|open|broken|failing|fails)"
    r"(?: *(?:$|[,;.)])| (?:in|on|for|at|upstream)\b)"
    rf"|not (?:yet |fully )?(?:{_CLOSED})\b)"
    r"|\bbut not (?:yet )?(?:in|on|for)\b"
    r"|(?<!was )(?<!were )\b(?:still|remains?) "
    r"(?:open|un-?resolved|broken|fail(?:s|ing)?|crash(?:es|ing)|occurs|happens)\b",
    re.IGNORECASE,
)
DECIDER = re.compile(r"(?:human|user|auto|agent)(?![\w-])", re.IGNORECASE)
# Words that are a tag wherever they stand. The others could be a remark: "crash (open file)".
_CERTAIN = re.compile(r"(?:un-?)?resolved\b|(?:human|auto)(?:$|,)", re.IGNORECASE)
_UNBRACKETED = re.compile(
    r"^[*_]*(?P<before>(?:un)?resolved|fixed|open)[*_]*:[*_]* "
    r"|(?:\s[—–-]+|[.;:]|\sstatus:)\s*[*_]*(?P<after>(?:un|not )?resolved|fixed)[*_.]*$",
    re.IGNORECASE,
)
_FRICTION = re.compile(r"\s{0,8}\(([a-z]+(?:_[a-z]+)+)\)$")


def take_tag(text: str, tag: re.Pattern[str]) -> tuple[str, str]:
    """Return `text` without its last tag of that kind, and what the tag says."""
    for group in reversed(list(_GROUP.finditer(text))):
        said = (group[1] or group[2] or "").strip(" *_")
        if tag.match(said) and (
            not group.start() or _CERTAIN.match(said) or not _GROUP.sub("", text[group.end() :]).strip(" .*_")
        ):
            start, end = group.span()
            opening = group[0][: len(group[0]) - len(group[0].lstrip("*_`"))]
            closing = group[0][len(group[0].rstrip("*_`")) :]
            if opening != closing[::-1]:  # the emphasis is the text's, not the tag's
                start, end = start + len(opening), end - len(closing)
            return one_line(text[:start].rstrip() + text[end:]), said
    if tag is STATUS and (found := _UNBRACKETED.search(text)):
        return one_line(text[: found.start()] + text[found.end() :]), found["before"] or found["after"]
    return text, ""


def take_friction(text: str) -> tuple[str, str]:
    """Return `text` without a closing label such as `(buggy_code)`, and the label."""
    found = _FRICTION.search(text)
    return (text[: found.start()], found[1]) if found else (text, "")


def is_human(said: str) -> bool:
    """Return whether a tag credits a decision to a person, as `(auto, confirmed by human)` also does."""
    names_human = re.search(r"\b(?:human|user)\b", said, re.IGNORECASE)
    return bool(names_human) and not re.search(r"\b(?:not|no|without|pending|unconfirmed)\b", said)


def is_resolved(said: str) -> bool | None:
    """Return whether a tag says resolved, or None if it is no status.

    `(fixed locally, unresolved in CI)` counts as unresolved.
    """
    status = STATUS.match(said)
    return None if status is None else not (status["open"] or _TAKEN_BACK.search(said))
