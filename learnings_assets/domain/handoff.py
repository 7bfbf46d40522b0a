"""Says where the work on each branch stopped: its last sessions, their changes and what they left open."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date

from msgspec import Struct

from learnings_assets.domain.changes.history import USUAL_DEFAULTS
from learnings_assets.domain.changes.records import ChangeState
from learnings_assets.domain.memory import MemoryEntry
from learnings_assets.domain.text.markdown import inert
from learnings_assets.domain.text.strings import first_sentences, one_line

BRANCH_DAYS, SETTLED_DAYS = 60, 7  # for which unfinished work is told, and other work
_MOST_SESSIONS, _MOST_LOOSE_ENDS = 3, 4
_STATES = {"merged": "merged", "open": "not merged yet", "closed": "closed or reverted"}


class WorkedOn(Struct, frozen=True):
    """A change that a session took part in."""

    change_id: str
    title: str
    state: ChangeState
    branch: str
    pull_request: int | None
    is_lost: bool  # its commits are neither on the default branch nor on their own


class Work(Struct, frozen=True):
    """What one session did on one day."""

    session_id: str
    project: str
    day: date
    agent: str | None
    machine: str | None
    branch: str
    overview: str
    first_prompt: str
    is_scripted: bool
    paths: tuple[str, ...]
    changes: tuple[WorkedOn, ...]

    @property
    def branches(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(filter(None, [self.branch, *(change.branch for change in self.changes)])))

    def changes_on(self, branch: str) -> list[WorkedOn]:
        return [change for change in self.changes if change.branch == branch] or list(self.changes)


def handoffs(
    worked: Sequence[Work], loose_ends: Sequence[MemoryEntry], today: date
) -> dict[str, list[tuple[str, list[str]]]]:
    """Return, for each branch, the id and the lines of each session to tell of, the last first.

    `worked` is a project's work, the oldest first. The branch "" has the project's last session, wherever it
    was.
    """
    on: dict[str, dict[str, Work]] = defaultdict(dict)
    for work in reversed(worked):
        if not work.is_scripted and (today - work.day).days <= BRANCH_DAYS:
            for branch in ("", *work.branches):
                on[branch].setdefault(work.session_id, work)
    told = {branch: _chosen(branch, list(held.values()), today) for branch, held in on.items()}
    return {
        branch: [
            (work.session_id, _lines(work, branch, chosen[:place], loose_ends))
            for place, work in enumerate(chosen)
        ]
        for branch, chosen in told.items()
        if chosen
    }


def _chosen(branch: str, sessions: Sequence[Work], today: date) -> list[Work]:
    """Return the last session, and those before it that worked on the same unfinished change."""
    last, *earlier = sessions
    latest = next((work for work in sessions[:_MOST_SESSIONS] if work.changes), last)
    is_shared = branch in ("", *USUAL_DEFAULTS)
    going_on = {c.change_id for c in latest.changes_on(branch) if c.state != "merged" and not is_shared}
    if (today - last.day).days > (BRANCH_DAYS if going_on else SETTLED_DAYS):
        return []
    return [last, *(work for work in earlier if going_on & {c.change_id for c in work.changes})][
        :_MOST_SESSIONS
    ]


def _lines(work: Work, branch: str, later: Sequence[Work], loose_ends: Sequence[MemoryEntry]) -> list[str]:
    room = 200 if later else 500
    who = " on ".join(filter(None, [work.agent, work.machine]))
    facts = ", ".join(filter(None, [str(work.day), who, f"session {work.session_id}"]))
    lines = [f"- {inert(one_line(first_sentences(work.overview, room), room))} ({inert(facts)})"]
    told = {change.change_id for other in later for change in other.changes}
    for change in [change for change in work.changes_on(branch) if change.change_id not in told][-2:]:
        facts = ", ".join(
            filter(
                None, [f"PR #{change.pull_request}" * bool(change.pull_request), _STATES.get(change.state)]
            )
        )
        lines += [f"  - change ({facts}): {inert(one_line(change.title, 120))}"] * bool(facts)
    left = [entry for entry in loose_ends if entry.session_ids[-1:] == (work.session_id,)]
    return lines + [f"  - {entry.line(work.project, True)}" for entry in left[:_MOST_LOOSE_ENDS]]
