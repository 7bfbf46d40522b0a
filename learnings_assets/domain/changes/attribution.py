"""Gives each change its state and title, and each session its share in it."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date, tzinfo

from msgspec.structs import replace

from learnings_assets.domain.changes.grouping import Key, grouped
from learnings_assets.domain.changes.history import Commit, History
from learnings_assets.domain.changes.landing import DAY_SECONDS
from learnings_assets.domain.changes.pieces import Piece, Pieces
from learnings_assets.domain.changes.records import HostedRequest, LinkedCommit, PullRequestUse, Share
from learnings_assets.domain.changes.subjects import is_ancillary, is_chore
from learnings_assets.domain.ledger import Footprint
from learnings_assets.domain.periods import local_day
from learnings_assets.domain.text.redaction import redact
from learnings_assets.domain.text.strings import fingerprint, one_line

FOLLOWED_DAYS = 60  # after its last work, a change that has not landed is no longer called open
STALE_DAYS = 7  # without word from its remote, a checkout cannot show that something has not landed
_UNSEEN_DAYS = 14  # for which a pull request counts as open without a branch to show for it
_MERGE_SECONDS = 120  # between `gh pr merge` and the commit that it makes
_ISSUE = re.compile(r"#(\d{1,7})\b")


@dataclass(frozen=True)
class Look:
    """What is known of one project now."""

    project: str
    history: History
    repositories: set[str]  # its names, as `owner/name`
    hosted: Sequence[HostedRequest]
    now: float
    zone: tzinfo

    @property
    def is_current(self) -> bool:
        return self.history.is_whole and self.history.updated_at >= self.now - STALE_DAYS * DAY_SECONDS

    def day(self, at: float) -> date:
        return local_day(at, self.zone)


def shares_of(
    footprints: Sequence[Footprint], scripted: Collection[str], look: Look
) -> dict[str, list[Share]]:
    """Return each session's shares in changes, by its id."""
    pieces = Pieces(footprints, look.history, look.repositories, look.hosted)
    endings = pieces.endings(footprints)
    shares: dict[str, list[Share]] = {footprint.session_id: [] for footprint in footprints}
    for key, group in grouped(pieces, footprints, scripted, look.zone).items():
        change = _change(key, group, endings, look)
        by_session = defaultdict(list)
        for piece in group:
            by_session[piece.footprint.session_id].append(piece)
        for session_id, own in by_session.items():
            shares[session_id].append(_share(change, own, pieces, look))
    return {
        name: sorted(own, key=lambda share: (share.days, share.change_id)) for name, own in shares.items()
    }


def _change(key: Key, group: list[Piece], endings: dict[int, PullRequestUse], look: Look) -> Share:
    """Return what all shares in a change have in common."""
    history, number = look.history, key[1] if key[0] == "pull request" else None
    assert isinstance(number, int | None)
    change = Share(f"chg-{fingerprint(look.project, *key, length=10)}", "unknown", (), pull_request=number)
    request = history.requests.get(number or 0)
    hosted = next((listed for listed in look.hosted if listed.number == number), None)
    if title := (hosted and hosted.title) or (request and request.title):
        change = replace(change, title=_clean(title), title_rank=9)
    change = replace(change, branch=_clean((hosted and hosted.branch) or (request and request.branch) or ""))
    landed = [piece.landed for piece in group if piece.landed]
    if request or (landed and not (hosted and hosted.state == "open") and not _goes_on(group, history)):
        last = request.commit if request else max(landed, key=lambda commit: commit.landed_at).landing
        return _landed(change, last, landed, look)
    if hosted:
        ended_on = look.day(hosted.ended_at) if hosted.ended_at else None
        if hosted.state == "merged":
            return replace(change, state="merged", landed_hash=hosted.landed_hash, landed_on=ended_on)
        return replace(change, state=hosted.state, closed_on=ended_on)
    if (ending := endings.get(number or 0)) and ending.action == "closed":
        return replace(change, state="closed", closed_on=ending.day)
    if ending:  # a session merged it, and a rebase leaves no trace of that
        has_moved = any(abs(commit.landed_at - ending.at) < _MERGE_SECONDS for commit in history.landed)
        return replace(change, state="merged", landed_on=ending.day) if has_moved else change
    return replace(change, state="open") if _is_open(key, group, look) else change


def _goes_on(group: list[Piece], history: History) -> bool:
    """Return whether only a part has landed, as by a cherry-pick, while the rest waits on its branch."""
    made = [piece for piece in group if piece.made]
    if made and made[-1].number and not made[-1].landed:
        return True
    left = {piece.branch for piece in group if piece.made and not piece.landed} - {*history.default_names}
    is_squashed = any(piece.link in ("squash", "lines") for piece in group)
    return not is_squashed and any(
        not history.find(history.branches[name]) for name in left & history.branches.keys()
    )


def _landed(change: Share, last: Commit, landed: list[Commit], look: Look) -> Share:
    change = replace(
        change,
        state="merged",
        landed_hash=last.hash,
        landed_on=look.day(last.landed_at),
        release=_clean(look.history.release_of(last)),
        issues=tuple(last.issues),
    )
    is_whole = (last.request is not None and last.request.commit is last) or len(last.parents) > 1
    reverts = (
        [last.reverted_by] if is_whole and last.reverted_by else [commit.reverted_by for commit in landed]
    )
    if (revert := reverts[-1] if reverts else None) and all(reverts):
        return replace(change, state="closed", closed_on=look.day(revert.landed_at), reverted_by=revert.hash)
    return change


def _is_open(key: Key, group: list[Piece], look: Look) -> bool:
    """Return whether the checkout shows that a change exists and has not landed."""
    history, last_at = look.history, max(piece.at for piece in group)
    idle_days = (look.now - last_at) / DAY_SECONDS
    if not look.is_current or key[0] == "run" or idle_days > FOLLOWED_DAYS:
        return False
    tips = [
        history.branches[p.branch]
        for p in group
        if p.branch in history.branches and p.branch not in history.default_names
    ]
    # A branch with nothing of its own is open only while its edits wait for their commit.
    is_uncommitted = idle_days <= STALE_DAYS and not any(piece.made for piece in group)
    if any(is_uncommitted or not history.find(tip) for tip in tips):
        return True
    return key[0] == "pull request" and history.fetched_at >= last_at and idle_days <= _UNSEEN_DAYS


def _share(change: Share, own: list[Piece], pieces: Pieces, look: Look) -> Share:
    """Return a session's share. Its text is from that session or the repository, never from another."""
    titles = [(change.title_rank, change.title)]
    titles += [
        (7 if use.action == "named" else 6, use.title)
        for use in reversed(pieces.uses(own[0].footprint))
        if use.number == change.pull_request and use.title
    ]
    commits = [_linked(piece) for piece in own if piece.is_commit]
    by_size = sorted(
        (p for p in own if p.is_commit), key=lambda p: -len(p.landed.paths if p.landed else p.paths)
    )
    titles += [(_rank(subject := _linked(piece).subject), subject) for piece in by_size]
    rank, title = max(titles, key=lambda ranked: ranked[0])
    issues = {number for piece in own if piece.landed for number in piece.landed.issues} | set(change.issues)
    issues |= {
        int(number)
        for commit in commits
        if commit.link != "lines"
        for number in _ISSUE.findall(commit.subject)
    }
    paths = {path for piece in own for path in piece.paths}
    paths |= {path for piece in own if piece.landed and piece.made for path in piece.landed.paths}
    return replace(
        change,
        days=tuple(sorted({piece.day for piece in own})),
        title=title,
        title_rank=rank,
        branch=change.branch
        or next(
            (piece.branch for piece in own if piece.branch),
            own[0].footprint.branch * (not change.pull_request),
        ),
        issues=tuple(sorted(issues - {change.pull_request})),
        commits=tuple(dict.fromkeys(commits)),
        file_count=len(paths),
    )


def _rank(subject: str) -> int:
    return 1 if is_chore(subject) else 2 if is_ancillary(subject) else 4 if subject.startswith("feat") else 3


def _linked(piece: Piece) -> LinkedCommit:
    made, landed = piece.made, piece.landed
    subject = made.subject if made and made.subject else _clean(landed.subject if landed else "")
    is_itself = landed and (piece.link == "hash" or not (made or landed.is_squash))
    as_made = landed.hash if landed and is_itself and not made else made.hash if made else ""
    return LinkedCommit(subject, piece.day, as_made, landed.hash if landed else "", piece.link)


def _clean(text: str) -> str:
    return one_line(redact(text), 200)


def knowledge(shares: Sequence[Share]) -> int:
    """Count what is known to have happened. A look that finds less, as from an older checkout, is no news."""
    return sum(
        sum(bool(commit.landed_hash) for commit in share.commits)
        + sum(map(bool, (share.landed_on, share.closed_on, share.release, share.pull_request)))
        for share in shares
    )


def is_taken_back(shares: Sequence[Share], history: History) -> bool:
    """Return whether the checkout shows that a landing was reset away, or that a revert was reverted."""
    reverts = (history.find(share.reverted_by) for share in shares)
    gone = (
        share.landed_hash for share in shares if share.landed_hash and not history.find(share.landed_hash)
    )
    return any(revert and revert.is_reverted for revert in reverts) or any(map(history.has_object, gone))


def keeping_settled(earlier: Sequence[Share], shares: Sequence[Share]) -> list[Share]:
    """Return a grown session's shares with the merged and closed ones that this look could not see."""
    seen = {share.change_id for share in shares if share.state in ("merged", "closed")}
    kept = [share for share in earlier if share.state in ("merged", "closed") and share.change_id not in seen]
    known = {(commit.subject, commit.day) for share in kept for commit in share.commits}
    result = list(kept)
    for share in (share for share in shares if all(share.change_id != other.change_id for other in kept)):
        commits = tuple(commit for commit in share.commits if (commit.subject, commit.day) not in known)
        if commits or not share.commits:
            result.append(replace(share, commits=commits))
    return result
