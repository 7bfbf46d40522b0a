"""Words a friction as a pattern, with the line that would stop it, from its own quotes and commands."""

import re
from collections import Counter

from learnings_assets.analysts.offline.errors import error_in
from learnings_assets.analysts.offline.frictions.instructions import is_correction, terms_of
from learnings_assets.analysts.offline.frictions.signs import LINT
from learnings_assets.analysts.offline.prose import capitalized, code_span
from learnings_assets.domain.patterns import WORTH_FILING, Candidate, Group
from learnings_assets.domain.text.strings import one_line

TITLE_LENGTH = 70
_COSTLY_SESSIONS = 6
_OPENING = re.compile(
    r"(?i)^(?:(?:no|again|nope)[,.!:]+ |(?:ok(?:ay)?|yes|so|and|but|also|now|please|just|hey|btw)\b[,:]? "
    r"|(?:as )?I(?:'ve)? (?:already )?(?:said|told you)(?: before| already)?(?: to| that)?[,:]? "
    r"|(?:can|could|would) (?:you|we) |let'?s? )+"
)
_CLOSING = re.compile(r"(?i)(?:[ ,]+(?:please|again|now|I said)|[ .!?])+$")
_QUESTION = re.compile(r"(?i)(?:do|does|did|should|is|are|have|has) (?!not\b)(?:we|you|it|there|the|I)\b")
# The fixed words of the lines below, which a person's own wording would not have.
FRAMES = re.compile(
    r"Before you finish, answer this without being asked|Without waiting to be asked, where it applies"
    r"|such commands with|, as in .*|or finish,|and fix what it reports|The reference to use is|is used as in"
    r"|Write code that passes|on what you change|fails with|What worked"
)
_ADD = "Add the proposed line, so that it need not come up again."


def group_of(candidate: Candidate) -> Group:
    """Return a candidate as a new pattern."""
    cases = candidate.occurrences
    remedies = Counter(case.remedy for case in cases if case.remedy and len(case.remedy) < 200)
    remedy = code_span(min(remedies, key=lambda r: (-remedies[r], len(r))), 200) if remedies else ""
    subject = candidate.key.partition(" ")[2]
    said = min((case.text for case in cases), key=len)
    match candidate.kind:
        case "instruction":
            said = _most_typical([case.text for case in cases])
            title, description, line = (
                _plain_request(said),
                f"The user keeps saying: “{said}”",
                _as_rule(said),
            )
        case "workaround":
            title, description = f"Commands need `{subject}`", f"`{subject}` keeps being added to commands."
            is_guard = subject.startswith("--no-")  # to skip one is nothing to propose
            line = (
                ""
                if is_guard
                else f"Run such commands with `{subject}`, as in {remedy or code_span(said, 200)}."
            )
        case "late_check":
            check = subject.rpartition(" ")[2]
            title = f"The {check} check fails after the work is handed over"
            description = f"{title}, as in “{said}”."
            line = f"Before you push or finish, run {remedy or f'the {check} check'} and fix what it reports."
        case "lookup":
            title, description = (
                f"{code_span(said, 50)} is looked up again",
                f"Sessions keep looking up `{said}`.",
            )
            is_link = said.startswith("http")
            line = (
                f"The reference to use is {said}."
                if is_link
                else remedy and f"`{subject}` is used as in {remedy}."
            )
        case _ if subject.startswith(LINT):
            linter = subject.removeprefix(LINT)
            title, description = f"{linter} keeps rejecting new code", f"{said}."
            line = (
                f"Write code that passes {linter}, and run {remedy or 'it'} on what you change before "
                f"you commit."
            )
        case _:
            title, description, error = said, f"{said}.", error_in(cases[0].quote)
            # Knowing of a wrong flag or path avoids it. Knowing of a fault does not.
            is_avoidable = not said.startswith("Pasted: ") and (remedy or not (error and error.is_specific))
            line = f"{said}." + f" What worked: {remedy}." * bool(remedy) if is_avoidable else ""
    signature = next(
        (f"error: {case.signature}" for case in cases if case.signature), f"friction: {candidate.key}"
    )
    return Group(
        (),
        None,
        description,
        f"{_ADD if line else 'Find the common cause and fix it once.'} {candidate.fix}".strip(),
        signature,
        _title(title),
        WORTH_FILING - (candidate.session_count < _COSTLY_SESSIONS),
        (line,) if line else (),
        (candidate.key,),
    )


def _most_typical(texts: list[str]) -> str:
    """Return the sentence with most of what the others say and least else, best a correction."""
    counts = Counter(term for text in texts for term in terms_of(text))

    def typicality(text: str) -> tuple[float, int]:
        shared = sum(counts[term] / len(texts) - 0.4 for term in terms_of(text))
        return shared + 0.5 * is_correction(text) - 0.3 * text.endswith("?"), -len(text)

    return max(texts, key=typicality)


def _plain_request(said: str) -> str:
    said = _CLOSING.sub("", _OPENING.sub("", said.lower() if said.isupper() else said)) or said
    return capitalized(said)


def _as_rule(said: str) -> str:
    request = _plain_request(said)
    if _QUESTION.match(request):
        return f"Before you finish, answer this without being asked: {request}?"
    if is_correction(said):
        return f"{request}."
    return f"Without waiting to be asked, where it applies: {request[0].lower()}{request[1:]}."


def _title(text: str) -> str:
    """Cut a title to length. A command's arguments go first, since its error says more."""
    if len(text) > TITLE_LENGTH:
        text = re.sub(r"^(`\S+(?: [a-z][\w-]*){0,2}) [^`]+(?=` fails )", r"\1", text)
    short = one_line(text, TITLE_LENGTH - 1)
    return short + "`" * (short.count("`") % 2)
