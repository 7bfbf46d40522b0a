"""Tells from a commit's subject how much it says about the work."""

import re

# A subject made of these words alone says nothing about what changed.
_CHORE = re.compile(
    r"(?i)merge .*|add (?:nolint|noqa|eslint-disable).*|fixup!.*|(?:\w+: )?(?:fix )?(?:\w*fmt|typo) .*"
    r"|(?:\w+(?:\(\S*\))?!?: )?(?:\W|\d|\b(?:wip|tmp|temp|tests?|update|fix(?:es)?|run|apply|address|lint\w*"
    r"|\w*fmt|format\w*|typos?|errors?|issues?|warnings?|pr|code|review|feedback|comments?|and|additional"
    r"|remaining|more|minor|low|medium|high|severity|from|changes|cleanup)\b)*+"
)


def is_chore(subject: str) -> bool:
    """Return whether a subject, such as "fix lint", says nothing about what changed."""
    return bool(_CHORE.fullmatch(subject))


def is_follow_up(subject: str) -> bool:
    return bool(re.search(r"(?i)\baddress .*\b(?:review|feedback|comments)\b", subject))


def is_ancillary(subject: str) -> bool:
    """Return whether it only supports other work: review feedback, docs, tests, style, CI or a chore."""
    return is_follow_up(subject) or bool(re.match(r"(?:docs|test|chore|style|ci)[(:]", subject))
