"""Recognizes loose ends that only move a change along, such as pushing it. They are its state, not work."""

import re

_THING = (
    r"(?:\S+ ){0,4}?(?:branch(?:es)?|PRs?|(?:pull|merge) requests?|MRs?|commits?|changes|patch(?:es)?"
    r"|fix(?:es)?|edits|work|it|them|everything|#\d+|`?[\w-]+/[\w/-]+`?|main|master|origin)"
)
_WHITHER = r"(?: (?:to|into|onto|on|for|with|once|after|when|if|as|in|so|#?\d+|[`(]\S*)(?: .*)?)?"
_CHECKS = r"(?:CI|checks?|tests?|test suite|lint\w*|format\w*|build|verification|validation|review|approval)"
_STEP = re.compile(
    r"(?i)(?:git |force-|squash-)?(?:push|commit|stage|merge|squash|rebase|land)"
    rf"(?: (?:to|onto|into|on) \S+| branch \S+{_WHITHER}| {_THING}{_WHITHER})?"
    r"|(?:open|create|raise|submit|file|update|review|approve|mark) (?:(?:the|an?|new|draft) )*"
    r"(?:PR|MR|(?:pull|merge) request)s?(?: (?!template|workflow|check|bot|label).*)?"
    r"|(?:wait for|await|watch|monitor|get|request|confirm|check|(?:re-?)?run)"
    rf"(?: \S+){{0,4}}? {_CHECKS}(?: (?:to pass|pass(?:es)?|green|results?|(?:on|for|of) .*))?"
    r"|(?:run )?(?:focused|full|final|post-merge)(?: verification)?|(?:PR|code) review|approval|verify"
)
_STATE = re.compile(
    r"(?i)(?:\bnot|\bnever|n't|\bneeds? to|\byet to|\bremains? to)(?: yet| been| be)* "
    r"(?:pushed|committed|merged|rebased)(?=$|[.,;:]| (?:yet|or|and|to|into|onto)\b)"
    r"|\b(?:is|are|remains?|left|still) un(?:pushed|committed|merged)\b"
    r"|\b(?:needs?|yet) to land\b|\bno (?:PR|pull request) (?:has been|was|is|yet)"
    r"|\b(?:PR|pull request)\b.{0,60}\b(?:(?:await\w*|waiting (?:for|on)|pending) (?:\w+ )?(?:review|merg|CI)"
    r"|(?:is|was|remains) (?:still )?open|not(?: yet| been)* (?:opened|created))"
)
_LEAD = re.compile(
    r"(?i)^(?:(?:still |we |I |you )*(?:needs? to|have to|should|must) |(?:next|then|finally|todo)[:,]? "
    r"|(?:task|step) \d+\W+)+"
)
_CLAUSE_END = re.compile(r"(?:[,;]|\b(?:and|then)\b|[&+])(?: (?:and|then)\b)*")
_MORE_WORK = re.compile(r"(?i)\b(?:fail\w*|broken|bug|missing|lacks?|but|because|conflicts?|still needs?)\b")


def is_step(text: str) -> bool:
    """Return whether all that is left is to commit, push, open a pull request, check it or merge it."""
    plain = _LEAD.sub("", text[:400].strip().rstrip("."))
    if _STATE.search(plain):
        return not _MORE_WORK.search(plain)
    clauses = [clause.strip() for clause in _CLAUSE_END.split(plain) if clause.strip()]
    return bool(clauses) and all(_STEP.fullmatch(clause) for clause in clauses)
