"""File names that are legal on every system and cannot leave their folder."""

import re
import unicodedata

from learnings_assets.domain.text.strings import fingerprint

_RESERVED = re.compile(r"(con|prn|aux|nul|(com|lpt)[\d¹²³])(\.|$)", re.IGNORECASE)
_MAX_BYTES = 80
_PLAIN = re.compile(r"\w++(?:-\w++)*+", re.ASCII)  # as session ids are, which are named by the thousand


def file_name(name: str) -> str:
    """Return `name` if it is a safe file name, or else a safe version with a hash that keeps names apart."""
    if len(name) <= _MAX_BYTES and _PLAIN.fullmatch(name) and not _RESERVED.match(name):
        return name
    name = unicodedata.normalize("NFC", name)
    likeness = "".join(c if c in "._-" or unicodedata.category(c)[0] in "LNM" else "-" for c in name)
    likeness = re.sub(r"-{2,}", "-", likeness).encode()[:_MAX_BYTES].decode(errors="ignore").strip(".-")
    if _RESERVED.match(likeness):
        likeness = f"_{likeness}"
    if name and likeness == name:
        return name
    return f"{likeness}-{fingerprint(name, length=6)}".lstrip("-")
