"""Tells whether an instruction file says what a line does, in those words or in like ones."""

import re

from learnings_assets.analysts.offline.frictions.instructions import are_opposed, terms_of
from learnings_assets.analysts.offline.frictions.wording import FRAMES
from learnings_assets.domain.text.strings import one_line

_BLOCK_END = re.compile(r"\n(?=[ \t]*+(?:\n|[-*+#|] |\d+\. |#))")
_SHARE = 0.66  # of a line's terms
_DENSITY = 0.2  # of a block's terms. A long one has any few words by chance


def passage_saying(line: str, text: str) -> str:
    """Return the bullet or paragraph of `text` that says what `line` does, or ""."""
    gist = FRAMES.sub(" ", line)
    wanted, best = terms_of(gist), (0.0, "")
    for block in map(one_line, _BLOCK_END.split(text)):
        if line in block:
            return line
        for part in {block, *re.split(r"(?<=[.!]) ", block)}:
            held = terms_of(part[:1000])
            shared = len(wanted & held)
            if (
                shared
                and shared >= max(_SHARE * len(wanted), _DENSITY * len(held))
                and not are_opposed(gist, part)
            ):
                best = max(best, (shared / len(held), part))
    return best[1].lstrip("-*+ ")
