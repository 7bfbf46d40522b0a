"""Rollups without a model: counts, and the leading lines of the level below."""

import re
from collections.abc import Iterable, Sequence
from itertools import chain, zip_longest

from learnings_assets.analysts.offline.prose import capitalized
from learnings_assets.domain.rollups import MAX_LINES, Brief, Narrative, Rollup, decision_line
from learnings_assets.domain.text.strings import one_line
from learnings_assets.domain.tickets.verdicts import SURE_ENOUGH

MAX_HEADLINES = 4  # for each project
MAX_DECISIONS = 6  # above a day
# An answer or approval that only lets the work go on, or is too short to mean anything to a reader.
_PASSING = re.compile(
    r"(?i)→ (?:(?:yes|no|ok|proceed|continue|apply|use recommended)\b|(?:\S+ ){1,2}\(human\)$)"
    r"|: Approved the plan: "
)
_SENTENCE_END = re.compile(r"(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)(?<=[.!])\s+(?=[^a-z])")
_JOINER = " · "


def narrate(brief: Brief) -> Narrative:
    """Tell each project's weightiest changes, and then the work that is in no change."""
    in_changes = brief.in_changes
    apart = [s for s in brief.sessions if s.session_id not in in_changes and not s.is_scripted]
    if brief.period.level == "daily":
        headlines = {
            project: [headline(s.overview) for s in apart if s.project == project and s.overview]
            for project in brief.projects
        }
        outcomes, decisions = _outcomes_and_decisions(brief, {session.session_id for session in apart})
    else:
        # Where there is not room for a line from every part, the busiest ones come first.
        parts = sorted(brief.parts, key=lambda part: -part.counts.tool_call_count)
        headlines = {
            project: _interleaved(_headlines_in(part, project) for part in parts)
            for project in brief.projects
        }
        # Over a longer period, what a project's changes do not tell is seldom worth a line.
        changed = {change.project for change in brief.told_changes}
        headlines |= {project: [] for project in changed & headlines.keys()}
        outcomes = _interleaved(part.narrative.outcomes for part in parts)
        outcomes = [line for line in outcomes if line.partition(": ")[0] not in changed]
        decisions = _interleaved(part.narrative.decisions for part in parts)
        decisions = [line for line in decisions if not _PASSING.search(line)][:MAX_DECISIONS]
    for project, lines in headlines.items():
        lines[:0] = [_as_headline(change.title) for change in brief.told_changes if change.project == project]
    paragraphs = [
        f"{_project_prefix(project)}{_JOINER.join(list(dict.fromkeys(lines))[:MAX_HEADLINES])}"
        for project, lines in headlines.items()
        if lines
    ]
    return Narrative(tuple(paragraphs), _first_by_project(outcomes), _first_by_project(decisions))


def _outcomes_and_decisions(brief: Brief, apart: set[str]) -> tuple[list[str], list[str]]:
    """Return a day's outcomes and decisions, with each session's best line before any session's second."""
    outcomes, decisions = [], []
    for session in brief.sessions:
        claims = [claim for claim in brief.claims if claim.session_id == session.session_id]
        items = [claim.item for claim in claims]
        done = [item.text for item in items if item.kind == "success" and item.confidence >= SURE_ENOUGH]
        done = done if session.session_id in apart else []
        # A fixed error that was only inferred is a step on the way, and reads like a log.
        done += [f"{item.text} (resolved)" for item in items if item.is_resolved and item.is_stated]
        outcomes.append([f"{session.project}: {text}" for text in done])
        decided = [claim for claim in claims if claim.item.kind == "decision"]
        decisions.append(list(map(decision_line, sorted(decided, key=lambda c: c.item.author != "user"))))
    return _interleaved(outcomes), _interleaved(decisions)


def _project_prefix(project: str) -> str:
    return f"**{project}:** "


def _as_headline(title: str) -> str:
    """Return a commit's subject without its conventional type, as "scope: text" if it has a scope."""
    found = re.fullmatch(r"[a-z]+(?:\((.+?)\))?!?: (.+)", title)
    return f"{found[1]}: {found[2]}" if found and found[1] else capitalized(found[2]) if found else title


def headline(overview: str) -> str:
    """Return an overview's first sentence."""
    return one_line(_SENTENCE_END.split(overview, 1)[0], 220).removesuffix(".")


def _headlines_in(part: Rollup, project: str) -> list[str]:
    told = (text for text in part.narrative.summary if text.startswith(_project_prefix(project)))
    return [line for text in told for line in text.removeprefix(_project_prefix(project)).split(_JOINER)]


def _interleaved(lists: Iterable[Sequence[str]]) -> list[str]:
    return list(dict.fromkeys(filter(None, chain.from_iterable(zip_longest(*lists)))))


def _first_by_project(lines: list[str]) -> tuple[str, ...]:
    return tuple(sorted(lines[:MAX_LINES], key=lambda line: line.partition(": ")[0]))
