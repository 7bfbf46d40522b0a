"""Recognises an error that was seen before, by a line of it that is specific enough."""

import re

_CUE = re.compile(
    r"(?i)error|exception|fail|fatal|panic|denied|not found|no such|cannot|can't|could not|unable|undefined"
    r"|refused|timed? ?out|invalid|missing|unknown|unexpected|already|\bE[A-Z]{4,}\b"
)
# What differs between two runs that have the same fault. Other numbers, such as a port, do tell them apart.
_VARYING = re.compile(
    r"\x1b\[[0-9;]*m|[^\s'\"`(]*/(?=[\w.-]+\.\w)|(?<=\.[a-z])\w*[:(]\d+(?:[:,] ?\d+)?\)?|\bline \d+"
    r"|0x[0-9a-f]+|\b[0-9a-f]{12,}\b|\b\d+(?:\.\d+)? ?m?s\b|\d{4}-\d\d-\d\d[t ][\d:.]+z?"
)
_GENERIC = frozenset(
    "a an and code command error errors exit exited fail failed failure in is non of status task test "
    "tests the to was with zero".split()
)
_LEAST_WORDS = 3


def normal(text: str) -> str:
    return " " + " ".join(re.findall(r"\w+", _VARYING.sub(" ", text.lower()))) + " "


def symptom(text: str) -> str | None:
    """As `normal` has it, if it reads as an error and not as any error."""
    said = normal(text.removesuffix("…"))
    telling = [
        word for word in said.split() if word not in _GENERIC and not (word.isdigit() and len(word) < 3)
    ]
    return said if _CUE.search(text) and len(telling) >= _LEAST_WORDS else None
