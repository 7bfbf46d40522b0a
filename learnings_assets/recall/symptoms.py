"""Recognises an error that was seen before, by a line of it that is specific enough."""

import re

_CUE = re.compile(
    r"(?i)error|exception|fail|fatal|panic|denied|not found|no such|cannot|can't|could not|unable|undefined"
    r"|refused|timed? ?out|invalid|missing|unknown|unexpected|already|(?-i:\bE[A-Z]{4,}\b)"
)
_NO_ERROR = re.compile(r"(?i)^\W*(?:\w+ )?(?:ok|warn|warning)\b")  # which a failing run prints too
# What differs between two runs that have the same fault. Other numbers, such as a port, do tell them apart.
_VARYING = re.compile(
    r"\x1b\[[0-9;]*m|(?<![^\s'\"`(])[^\s'\"`(]{0,300}/(?=[\w.-]{1,100}\.\w)"
    r"|(?<=\.[a-z])\w{0,20}[:(]\d+(?:[:,] ?\d+)?\)?|\bline \d+"
    r"|0x[0-9a-f]+|\b[0-9a-f]{12,}\b|\b\d+(?:\.\d+)? ?m?s\b|\d{4}-\d\d-\d\d[t ][\d:.]+z?"
)
_GENERIC = frozenset(
    "a an and code command error errors exit exited fail failed failure in is non of status task test "
    "tests the to was with zero".split()
)
# What many errors say, whatever their cause.
_STOCK = frozenset(
    "address already by call cannot connection core denied directory dumped enoent errno fatal fault file "
    "filenotfounderror find found last module most no not operation or out peer permission permitted "
    "properties read recent refused reset segmentation such syntaxerror timed token traceback typeerror "
    "undefined unexpected use dereference index invalid memory nil null panic pointer range recovered "
    "repanicked runtime".split()
)
_LEAST_WORDS = 3
_LONG_NAME = 20  # letters; one as long, such as a test's, says as much


def normal(text: str) -> str:
    """Reduce error text to lower-case words, without what varies between runs, such as folders and times."""
    return " " + " ".join(re.findall(r"\w+(?:[-.]\w+)*", _VARYING.sub(" ", text.lower()))) + " "


def may_be_error(text: str) -> bool:
    return bool(_CUE.search(text))


def symptom(text: str) -> str | None:
    """Return the `normal` form of a line if it names a specific error, or else None."""
    said = normal(text.removesuffix("…"))
    telling = [
        word
        for word in re.findall(r"\w+", said)
        if word not in _GENERIC and not (word.isdigit() and len(word) < 3)
    ]
    is_named = any(len(word) >= _LONG_NAME and not word.endswith(("error", "exception")) for word in telling)
    is_specific = (is_named or len(telling) >= _LEAST_WORDS) and not _STOCK.issuperset(telling)
    return said if is_specific and may_be_error(text) and not _NO_ERROR.match(text) else None
