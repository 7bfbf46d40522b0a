"""Fingerprints of added lines, by which an edit is found again in a commit. No line's text is kept."""

import zlib
from collections.abc import Iterable

from learnings_assets.domain.text.redaction import redact

_MARKS_AN_EDIT = 4
_SHORTEST = 20  # characters. A shorter line, such as `return None`, turns up in any commit


def mark_of(line: str) -> int:
    """Return a line's fingerprint, which stays the same if a formatter changes its spaces."""
    return zlib.crc32("".join(line.split()).encode(errors="replace"))


def marks_of(added: Iterable[str], removed: Iterable[str] = ()) -> tuple[int, ...]:
    """Return the fingerprints of a few lines that an edit adds, spread over it.

    A line with a secret gets none, since a short secret could be guessed from it.
    """
    before = {line.strip() for line in removed}
    new = [line for line in map(str.strip, added) if _SHORTEST <= len(line) <= 400 and line not in before]
    chosen = new[:: -(-len(new) // _MARKS_AN_EDIT) or 1]
    return tuple(mark_of(line) for line in chosen if redact(line) == line)
