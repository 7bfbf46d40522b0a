"""Scores the kinds of work in a session, and from them which fields of its summary deserve the most care."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import asdict, astuple

from learnings_assets.domain.sessions.events import PLAN_APPROVED, Event
from learnings_assets.domain.sessions.tools import Classifier, ToolClass

Field = Literal[
    "decisions",
    "errors",
    "discoveries",
    "incomplete",
    "successes",
    "workflow",
    "configuration",
    "tests",
    "findings",
]


class Activity(Struct, frozen=True):
    """How much of each kind of work a session was. Each part is from 0 to 1, independent of the others."""

    building: float = 0.0
    fixing: float = 0.0
    configuring: float = 0.0
    exploring: float = 0.0
    refactoring: float = 0.0
    reviewing: float = 0.0
    testing: float = 0.0
    documenting: float = 0.0

    def leading(self, threshold: float) -> list[tuple[str, float]]:
        """Return the parts that reach `threshold`, strongest first, but never a part at zero."""
        parts = [(name, value) for name, value in asdict(self).items() if value and value >= threshold]
        return sorted(parts, key=lambda part: -part[1])


def mean_activity(weighted: Sequence[tuple[Activity, int]]) -> Activity | None:
    """Return the weighted mean, or None if there is no weight.

    It is summed in whole hundredths, since a sum of floats depends on its order.
    """
    if not (total := sum(weight for _, weight in weighted)):
        return None
    rows = ([round(100 * share) * weight for share in astuple(activity)] for activity, weight in weighted)
    return Activity(*(round(sum(column) / total) / 100 for column in zip(*rows, strict=True)))


AFFINITIES: dict[Field, dict[str, float]] = {
    "decisions": {"building": 0.9, "refactoring": 0.9, "configuring": 0.4, "exploring": 0.3},
    "errors": {"fixing": 1.0, "configuring": 0.3, "testing": 0.3},
    "discoveries": {"exploring": 1.0, "fixing": 0.5, "documenting": 0.4, "reviewing": 0.3},
    "incomplete": {"building": 0.5, "reviewing": 0.5, "refactoring": 0.4},
    "successes": {"building": 0.6, "documenting": 0.7, "refactoring": 0.5, "fixing": 0.3},
    "workflow": {"configuring": 0.5, "documenting": 0.4, "testing": 0.2, "reviewing": 0.2},
    "configuration": {"configuring": 1.0},
    "tests": {"testing": 0.9},
    "findings": {"reviewing": 1.0, "exploring": 0.4},
}

_CUES = {
    "building": r"implement(?:ing)?|enhance|add(?:ing)?|build (?:an?|the|me)|introduce|features?|support for"
    r"|create(?! (?:an? |the )?(?:new |draft )?(?:branch|pr|pull|commit|issue|ticket)\b)"
    r"|new (?:command|flag|option|endpoint|page)|write an?|extend|scaffold",
    "fixing": r"fix\w*|bugs?|debug\w*|broken?|breaks|crash\w*|fail(?:s|ed|ing|ures?)?|errors?|regression"
    r"|wrong|flaky|panics?|hangs?|traceback|(?:merge|an?|the) conflicts?|(?:not|\w+n['’]?t) work\w*"
    r"|problems?|slow\w*|delays?|stuck|incorrect\w*|unexpected\w*|no longer|not supported|messed up",
    "configuring": r"config(?:ur\w+)?|set ?up|install\w*|settings|deploy\w*|upgrade|bump|dependenc\w+"
    r"|docker\w*|env(?:ironment)? var\w*|github actions?|ci (?:job|workflow|pipeline)",
    "exploring": r"explain|explore|research|investigate|understand|brainstorm\w*|compare|find out|tell me"
    r"|how (?:does|do|is|are|can|would|could)|what(?:['’]s| is| are| does| would| happens)|why"
    r"|where (?:is|are|do|does)|is there|do we|analy[sz]e|search (?:for|if|whether|the)|look (?:into|up)"
    r"|summari[sz]e",
    "refactoring": r"refactor\w*|renam\w+|clean ?up|simplif\w+|extract|restructur\w+|reorgani[sz]\w+|move"
    r"|consolidat\w+|(?:de)?duplicat\w+|dead code|unused|split|remove|get rid|migrate"
    r"|tidy|cleaner|better way",
    "reviewing": r"review\w*|audit|critique|feedback|pr comments?|double.check",
    "testing": r"tests?|testing|coverage|e2e|pytest|benchmarks?",
    "documenting": r"docs?|document(?:ation|ing)?|(?:readme|changelog)(?:\.md)?|docstrings?|release.notes"
    r"|(?:claude|agents)\.md|(?<=^/)init",
}
# A cue absorbs the verb before it ("add tests" is not building), and is no part of a path.
_CUE = re.compile(
    r"(?<![\w.])(?<!\w/)(?:(?:add|create|write) (?:(?:an?|the|some|more|unit|integration) ){0,2}"
    r"(?=tests?\b|docs?\b|document|readme|github action|ci\b|dependenc|docker))?(?:"
    + "|".join(f"(?P<{part}>{cue})" for part, cue in _CUES.items())
    + r")\b(?![./]\w)"
)
_OPENING = 400  # characters of a prompt that are read: a request comes before what is pasted under it
_ASSENT = 40  # characters: a shorter prompt without a cue only lets the work go on
_UNSAID = "unsaid"  # a request in which no cue says what kind it is

_FILE_KINDS = {
    "": re.compile(r"^/(?:private/)?tmp/[^/]*$|/\.(?:claude|codex)/(?:plans|projects)/"),  # the agent's notes
    "testing": re.compile(r"(?:^|[/_.-])(?:tests?|spec)[/_.][^/]*$|(?:^|/)(?:tests?|__tests__|e2e)/"),
    "documenting": re.compile(r"\.(?:mdx?|rst|adoc)$"),
    "configuring": re.compile(
        r"\.(?:json5?|ya?ml|toml|ini|cfg|conf|tf|lock|nix|plist)$|[./]config\.[cm]?[jt]s$"
        r"|(?:^|/)(?:\.[\w.-]+|Dockerfile[^/]*|Makefile|go\.mod|requirements[^/]*\.txt)$"
    ),
}
_CHANGES = ("building", "fixing", "refactoring")  # an edit of code alone does not say which it is


def _saturate(count: float, half: float) -> float:
    """Map a count to a value that rises from 0 towards 1, and is 0.5 at `half`."""
    return count / (count + half)


def _combine(*signals: float) -> float:
    """Combine signals like independent probabilities: the result never passes 1, and none weakens another."""
    doubt = 1.0
    for signal in signals:
        doubt *= 1 - signal
    return 1 - doubt


def _parts_named(prompt: str) -> list[str]:
    """Return the activity parts that a prompt names, the main one first."""
    text = prompt[:_OPENING].lower().removeprefix(PLAN_APPROVED.lower())  # the client's words
    parts = list(dict.fromkeys(str(cue.lastgroup) for cue in _CUE.finditer(text)))
    if parts[:2] == ["testing", "fixing"]:  # "the tests fail" asks for a fix
        parts[:2] = "fixing", "testing"
    return parts


def _requested_shares(events: Sequence[Event]) -> dict[str, float]:
    """Return each part's share of what the user asked for. The opening request counts most."""
    scores: dict[str, float] = defaultdict(float)
    total = 0.0
    for event in events:
        if event.kind in ("prompt", "command") and event.subagent in ("", "team-lead"):
            parts = _parts_named(event.text)
            if parts or (event.kind == "prompt" and len(event.text) > _ASSENT):
                weight = 1 if total else 3
                total += weight if parts else weight / 2
                for place, part in enumerate(parts or [_UNSAID]):
                    scores[part] += weight * (0.5 if place or not parts else 1)
    return {part: score / (total + 1) for part, score in scores.items()}


def _edits_by_kind(calls: Sequence[Event]) -> Counter[str]:
    """Count edits by the kind of file: an activity part's name, or `code`."""
    paths = Counter(path for call in calls if call.action == "edit" for path in call.text.splitlines())
    kinds: Counter[str] = Counter()
    for path, count in paths.items():
        end = path[-200:].replace("\\", "/")
        if kind := next((kind for kind, sign in _FILE_KINDS.items() if sign.search(end)), "code"):
            kinds[kind] += count
    return kinds


def _purpose(used: ToolClass) -> str:
    """Return the activity part that a tool use points to, `looking` if it only reads, or ""."""
    is_look = used.intent in ("read", "search")
    if used.domain == "review":
        return "reviewing"
    if used.domain == "tests" and not is_look:
        return "testing"
    if used.intent == "configure":
        return "configuring"
    if used.domain == "docs" and used.intent in ("create", "modify"):
        return "documenting"
    return "looking" if is_look else ""


def activity_of(events: Sequence[Event], classifier: Classifier) -> Activity:
    """Score a session's activity from its prompts, edited files, tool calls and failures."""
    calls = [event for event in events if event.kind == "call"]
    failed = {event.ref for event in events if event.kind == "result" and event.is_error}
    used: dict[str, float] = defaultdict(float)
    work_count = failure_count = 0
    for call in calls:
        classes = [each for each in classifier.classify(call) if each.intent != "coordinate"]
        work_count += bool(classes)
        purposes = {_purpose(each): each.confidence for each in classes}
        for purpose, confidence in purposes.items():
            # The `grep` after a test run does not count as looking.
            if purpose != "looking" or len(purposes) == 1:
                used[purpose] += min(1.0, max(0.0, confidence))
        # A search without a match and a refused edit fail too, and nothing is broken.
        failure_count += call.id in failed and any(each.intent in ("check", "configure") for each in classes)

    asked, edited = _requested_shares(events), _edits_by_kind(calls)
    edit_count = edited.total()
    files = {kind: count / (edit_count + 2) for kind, count in edited.items()}
    tools = {purpose: count / (work_count + 2) for purpose, count in used.items()}
    # Code edits are shared among the kinds of change that the user asked for, with building as the default.
    reasons = {part: asked.get(part, 0) for part in _CHANGES}
    reasons["building"] += 0.1 + asked.get(_UNSAID, 0) / 2
    files["testing"] = files.get("testing", 0) * (1 - files.get("code", 0))  # most changes bring tests along
    files |= {part: files.get("code", 0) * reason / sum(reasons.values()) for part, reason in reasons.items()}
    asked["building"] = asked.get("building", 0) + asked.get(_UNSAID, 0) * files["building"]
    # Reading is on the way to any edit or review, and is exploring only as far as it leads to neither.
    undirected = (1 - _saturate(edit_count, 2)) * (1 - asked.get("reviewing", 0))
    tools["exploring"] = tools.get("looking", 0) * undirected
    errors = {"fixing": _saturate(failure_count, 4)}

    signals = (0.9, asked), (0.7, files), (0.7, tools), (0.4, errors)
    return Activity(
        *(
            round(_combine(*(weight * signal.get(part, 0) for weight, signal in signals)), 2)
            for part in Activity.__struct_fields__
        )
    )


def stressed(activity: Activity, threshold: float) -> list[Field]:
    """Return the summary fields whose priority reaches `threshold`, highest first.

    A priority is not a mean, which would hold a field back for the parts that a session lacks.
    """
    priorities = {
        field: round(_combine(*(weight * getattr(activity, part) for part, weight in parts.items())), 4)
        for field, parts in AFFINITIES.items()
    }
    reached = [field for field, priority in priorities.items() if priority and priority >= threshold]
    return sorted(reached, key=lambda field: -priorities[field])
