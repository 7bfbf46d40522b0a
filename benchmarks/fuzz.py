"""Looks for text on which our own parsers and patterns take more than linear time, and exits 1 if there is
any.

Usage: python benchmarks/fuzz.py [SEED ROUNDS]. Each text is a few marks, repeated.
"""

import random
import sys
import time
from collections.abc import Callable
from datetime import UTC

from learnings_assets.analysts.claude.excerpt import entries
from learnings_assets.analysts.offline.checks import checks_in
from learnings_assets.analysts.offline.fixes import trusted
from learnings_assets.analysts.offline.frictions.adoption import passage_saying
from learnings_assets.analysts.offline.frictions.signs import signs_in
from learnings_assets.analysts.offline.summarize import summarize
from learnings_assets.domain.areas import names_in, paths_in
from learnings_assets.domain.changes.footprint import FootprintReader
from learnings_assets.domain.sessions.activity import activity_of
from learnings_assets.domain.sessions.dialogue import searched_in
from learnings_assets.domain.sessions.events import Event
from learnings_assets.domain.sessions.summary_text import read_summary
from learnings_assets.domain.sessions.tools import Classifier
from learnings_assets.domain.sessions.turns import Turns
from learnings_assets.domain.text import markdown
from learnings_assets.domain.text.redaction import redact
from learnings_assets.domain.text.search_terms import query_terms, spaced
from learnings_assets.domain.tickets.ids import mentioned_ids
from learnings_assets.domain.tickets.ticket import headline
from learnings_assets.recall.detection import detect
from learnings_assets.recall.matching import matching
from learnings_assets.recall.symptoms import symptom

ORDINARY = ["QWxhZGRpbjpvcGVu", "2026-03-02 10:00 ERROR a.b\n", "/usr/lib", "a/b.c", "[", "(", "{", "<a", " "]
ORDINARY += ["a", "A", "0f", "a-", "a.", "a_", "\n", "\t", "`", '"', "'", "\\", "*", "#", "=", "a,", "../"]
MARKS = [*ORDINARY, *"!$&):;>?@]|}", "error: ", "git ", "- ", "not ", "password", "http://"]
SMALL, GROWTH = 3000, 6
MOST_GROWTH, NOTICEABLE_SECONDS = 15, 0.05  # quadratic would be 36


def session(text: str) -> list[Event]:
    def event(number: int, kind: str, said: str, **more: object) -> Event:
        return Event(kind, str(number), number, "made-up", number, said, **more)

    return [
        event(1, "prompt", text),
        event(2, "call", f"make test {text}", tool="Bash", action="shell"),
        event(3, "result", f"Error: {text}", ref="2", is_error=True),
        event(4, "call", f"git commit -m {text}", tool="Bash", action="shell"),
        event(5, "result", text, ref="4"),
        event(6, "reply", f"Fixed it: {text}."),
    ]


SUBJECTS: dict[str, Callable[[str], object]] = {
    "hooks": lambda t: (symptom(t), detect(t, {"files": {"auth": ""}}), matching({}, t, "", [])),
    "redaction": redact,
    "search": lambda t: (spaced(t), query_terms(t), [searched_in(0, event) for event in session(t)]),
    "markdown": lambda t: (markdown.plain(markdown.paragraph(t)), read_summary(f"### Problems\n- {t}", "")),
    "items": lambda t: (headline(t), mentioned_ids(t), paths_in(t), names_in(t), trusted(t, [("Fix", t)])),
    "offline analyst": lambda t: summarize(Turns(session(t))),
    "activity": lambda t: activity_of(session(t), Classifier({})),
    "commits": lambda t: FootprintReader("/a", ["/a"], UTC).read(session(t)),
    "checks": lambda t: list(checks_in("s", list(enumerate(session(t))), "/a", UTC)),
    "frictions": lambda t: (list(signs_in(session(t), "/a")), passage_saying("Use pnpm.", t)),
    "requests": lambda t: entries(session(t)),
}


def seconds(subject: Callable[[str], object], unit: str, size: int) -> float:
    began = time.process_time()
    subject("x " + unit * (size // len(unit)) + "x")
    return time.process_time() - began


def is_slow(subject: Callable[[str], object], unit: str) -> bool:
    large = seconds(subject, unit, SMALL * GROWTH)
    return large > NOTICEABLE_SECONDS and large > MOST_GROWTH * seconds(subject, unit, SMALL)


def main() -> None:
    seed, rounds = map(int, sys.argv[1:] or (1, 10))
    dice = random.Random(seed)
    units = [*ORDINARY, *("".join(dice.choices(MARKS, k=dice.randint(2, 3))) for _ in range(rounds))]
    slow = {
        name: found
        for name, subject in SUBJECTS.items()
        if (found := [unit for unit in units if is_slow(subject, unit) and is_slow(subject, unit)])
    }
    print(f"{len(units)} texts on {len(SUBJECTS)} parsers. More than linear: {slow or 'none'}")
    sys.exit(bool(slow))


if __name__ == "__main__":
    main()
