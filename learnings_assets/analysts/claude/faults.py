"""Tells whose fault a rejected request is: the account's, the request's own, or one that cannot be told.

The status does not settle it. A missing workspace header is a 400, as is a prompt that is too long.
"""

import re

from learnings_assets.analysts.claude.transport import Response

REJECTED = "the API rejected the request"
NO_REPLY = "claude gave no reply"
_LIMIT = "The account has reached a usage limit ({}). Raise it, or wait."
_KEY = "The API rejected the key ({}). Check ANTHROPIC_API_KEY, or your cloud's credentials."
_PLACE = "The API does not serve this model or address ({}). Check the models and ANTHROPIC_BASE_URL."
# The `claude` program says of a passing rate limit that it is "not your usage limit".
_NAMES_A_LIMIT = re.compile(r"(?i)credit balance|(?<!not your )usage limit|spend(?:ing)? limit|billing")
_BY_WORDS = {
    r"workspace.id": "The API needs the key's workspace ({}). Set api_workspace_id in config.toml.",
    r"\b(?:organi[sz]ation|account|workspace)\b.{0,60}\b(?:disabled|suspended|deactivated|archived)": (
        "The account cannot be used ({}). Put that right in the Claude Console, or use another."
    ),
    r"\b(?:invalid|unknown|unsupported) model|model identifier": _PLACE,
}
_BY_STATUS = {401: _KEY, 402: _LIMIT, 403: _KEY, 404: _PLACE, 405: _PLACE}
_OF_THE_REQUEST = re.compile(
    r"(?i)too (?:long|large|many)|context (?:window|length|limit)|content filter|\bmessages\.\d"
)


def may_pass(status: int) -> bool:
    """Return whether the same request may succeed a moment later."""
    return status in (408, 409, 429) or status >= 500


def account_fault(status: int | None, said: str) -> Response | None:
    """Return the halt, with its remedy, if an error would be the same for any request."""
    if _NAMES_A_LIMIT.search(said):
        return Response(fault="halt", error=_LIMIT.format(said))
    if status and may_pass(status):
        return None
    remedies = (remedy for words, remedy in _BY_WORDS.items() if re.search(words, said, re.IGNORECASE))
    remedy = next(remedies, _BY_STATUS.get(status or 0))
    return Response(fault="halt", error=remedy.format(said)) if remedy else None


def rejection(status: int | None, said: str) -> Response:
    """Return the response to a request that was turned down for a reason not known as the account's."""
    is_own = status == 413 or _OF_THE_REQUEST.search(said)
    return Response(fault="unusable" if is_own else "rejected", error=f"{REJECTED} ({said})")


def was_the_accounts(recorded_error: str) -> bool:
    """Return whether an error that the ledger holds against a subject was no fault of the subject's."""
    return recorded_error.startswith((REJECTED, NO_REPLY)) and bool(account_fault(None, recorded_error))
