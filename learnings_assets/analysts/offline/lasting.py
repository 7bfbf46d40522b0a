"""Tells what the user settled for good from what held only for the moment.

It goes by an item's own words, so that it serves stored items as it does new ones.
"""

import re

_PASSING_QUESTION = re.compile(
    r"(?i)\b(?:do next|(?:can|may) I|like to (?:do|edit|work)|to proceed|^proceed|ready (?:to|for)"
    r"|(?:shall|should) I (?:continue|proceed|start|run|commit|push|go|wait|keep going)|clarify"
    r"|look (?:right|good)"
    r"|would you like me to|want me to|like me to (?:review|do|work)|more questions|to discuss"
    r"|what do you mean|the plan|plan mode|be committed|which PR|okay? (?:if|to)"
    r"|(?:do|did) you (?:have|see|get|know|remember|run|try)|(?:can|could|have|are|were) you"
    r"|what (?:happens|error))\b"
)
# These mean nothing without the options, or leave the choice to the agent.
_NO_CHOICE = re.compile(
    r"(?i)(?:you (?:decide|choose)|up to you|both|neither|other|skip|next|continue|go ahead"
    r"|all(?: \w+){0,2})\W*"
)
_FOR_NOW = re.compile(
    r"(?i)\b(?:for now|tonight|today|this (?:time|once|session|run|task|evening)|right now|overnight"
    r"|unattended"
    r"|(?:while|until) I(?:'m| am)\b|I(?:'m| am|'ll be| will be) (?:away|afk|asleep|offline|back)"
    r"|you (?:have|got) (?:my )?permission|(?:no|not|n't) need to ask|until (?:it's|it is|you're"
    r"|you are) done)\b"
)
_FOR_GOOD = re.compile(r"(?i)\b(?:from now on|going forward|in (?:the )?future|as a rule)\b")
_CHORE = re.compile(r"(?i)Approved the plan: (?:push|commit|squash|rebase|merge|organi[sz]e .*commits)\b")


def is_passing(text: str) -> bool:
    """Return whether a decision or an instruction is an answer, chore or permission of the moment."""
    question, arrow, chosen = text.partition(" → ")
    if arrow:
        return bool(
            _PASSING_QUESTION.search(question) or _NO_CHOICE.fullmatch(chosen) or _FOR_NOW.search(question)
        )
    if text.startswith("Approved the plan: "):
        return bool(_CHORE.match(text))
    return bool(_FOR_NOW.search(text) and not _FOR_GOOD.search(text))
