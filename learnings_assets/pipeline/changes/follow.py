"""Looks at this machine's checkouts, and records in the ledger what has changed since the last look."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date

from msgspec import Struct

from learnings_assets.domain.changes.attribution import (
    FOLLOWED_DAYS,
    Look,
    is_taken_back,
    keeping_settled,
    knowledge,
    shares_of,
)
from learnings_assets.domain.ledger import Attribution, Footprint, Naming, Release
from learnings_assets.domain.periods import DAY
from learnings_assets.domain.text.redaction import redact
from learnings_assets.home.home import Home
from learnings_assets.pipeline.changes.checkouts import checkouts_of, look_at
from learnings_assets.pipeline.changes.false_rules import disown_false_rules
from learnings_assets.pipeline.changes.footprints import record_footprints
from learnings_assets.pipeline.changes.loose_ends import items_to_watch, settle_loose_ends
from learnings_assets.pipeline.sessions.pending import survey

_CONTEXT_DAYS = 14  # before the sessions that are due, whose branches and pull requests they may go on with


class _Followed(Struct):
    project: str
    footprint: Footprint
    is_scripted: bool
    is_foreign: bool  # another machine captured it
    earlier: Attribution | None


def follow_changes(home: Home, is_online: bool = True) -> None:
    """Tie sessions to their changes, and settle loose ends. Unless `is_online`, GitHub is not asked."""
    with home.writing():
        with home.database.tables() as tables:
            summarized = [digest for digest in survey(home, tables) if not digest.pending_days]
        record_footprints(home, summarized)  # for those that an earlier version summarized
        disown_false_rules(home)
        watched = items_to_watch(home)
        with home.database.tables() as tables:
            namings = tables.select(Naming, "transcripts/select_namings")
            due = tables.rows("changes/select_due_projects", recent=home.clock.today - DAY * FOLLOWED_DAYS)
            released = {(row["project"], row["tag"]) for row in tables.rows("changes/select_releases")}
            projects = sorted({*(row["project"] for row in due), *watched})
            roots = {project: checkouts_of(home.settings, project, namings) for project in projects}
            starts: dict[str, date] = {}
            for row in due:
                if days := list(
                    filter(None, [row["due_from"], row["unsure_from"] if roots[row["project"]] else None])
                ):
                    starts[row["project"]] = min(days) - DAY * _CONTEXT_DAYS * bool(roots[row["project"]])
            sessions = defaultdict(list)
            span = {"projects": list(starts), "days": list(starts.values()), "machine": home.settings.machine}
            for session in (
                tables.select(_Followed, "changes/select_sessions_to_follow", **span) if starts else ()
            ):
                sessions[session.project].append(session)
        looks = {}
        for project in home.report.track("Looking at checkouts", projects):
            days = [s.footprint.days[0] for s in sessions[project]]
            days += [item.loose_end.day for item in watched.get(project, ()) if roots[project]]
            with home.report.attempt(f"follow the changes of {project}"):
                if days:
                    looks[project] = look = look_at(
                        home, project, roots[project], namings, min(days), is_online
                    )
                    home.ledger.record([*_attributions(sessions[project], look), *_releases(look, released)])
        settle_loose_ends(home, watched, looks)


def _attributions(sessions: Sequence[_Followed], look: Look) -> Iterator[Attribution]:
    """Yield what is new. Any machine can add what has landed, but only a session's own says `open`."""
    scripted = {session.footprint.session_id for session in sessions if session.is_scripted}
    found = shares_of([session.footprint for session in sessions], scripted, look)
    for session in sessions:
        footprint, earlier = session.footprint, session.earlier
        shares = found[footprint.session_id]
        gain = knowledge(shares) - knowledge(earlier.shares) if earlier else 0
        if earlier and earlier.digest_size == footprint.digest_size:
            is_old = (look.day(look.now) - footprint.days[-1]).days > FOLLOWED_DAYS
            may_differ = not session.is_foreign or (is_old and any(s.state == "open" for s in earlier.shares))
            is_less = gain < 0 and not (
                may_differ and look.is_current and is_taken_back(earlier.shares, look.history)
            )
            if is_less or (gain == 0 and not may_differ):
                shares = list(earlier.shares)
        elif earlier and gain <= 0 and not look.is_current:
            shares = keeping_settled(earlier.shares, shares)
        has_checkout = look.is_current or bool(earlier and earlier.has_checkout)
        entry = Attribution(footprint.session_id, footprint.digest_size, tuple(shares), has_checkout)
        if entry != earlier:
            yield entry


def _releases(look: Look, known: set[tuple[str, str]]) -> Iterator[Release]:
    for commit, tag in look.history.releases:
        if (look.project, redact(tag)) not in known:
            yield Release(
                look.project,
                redact(tag),
                commit.hash,
                look.day(max(commit.landed_at, look.history.tagged_at[tag])),
            )
