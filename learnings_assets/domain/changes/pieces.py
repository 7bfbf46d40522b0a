"""Breaks a project's sessions into pieces of work, and finds each one's landing and pull request."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date

from learnings_assets.domain.changes.history import Commit, History
from learnings_assets.domain.changes.landing import (
    DAY_SECONDS,
    SLACK_SECONDS,
    commits_holding,
    landing_of,
    unaccounted,
)
from learnings_assets.domain.changes.records import HostedRequest, MadeCommit, PullRequestUse
from learnings_assets.domain.ledger import Footprint

_NEARBY_SECONDS = 3600  # between a commit and the mention of a pull request that it may be for


@dataclass(eq=False)
class Piece:
    """A session's commit, a person's commit of its edits, a pull request that it opened, or mere edits."""

    footprint: Footprint
    day: date
    at: int
    branch: str
    made: MadeCommit | None = None
    landed: Commit | None = None
    link: str = ""
    number: int | None = None  # of its pull request
    paths: set[str] = field(default_factory=set)
    opening: PullRequestUse | None = None

    @property
    def is_commit(self) -> bool:
        return bool(self.made or self.landed)


class Pieces:
    """All the pieces of some sessions. `repositories` are the project's names, as `owner/name`."""

    def __init__(
        self,
        footprints: Sequence[Footprint],
        history: History,
        repositories: set[str],
        hosted: Sequence[HostedRequest] = (),
    ) -> None:
        self._history, self._names = history, {name.rpartition("/")[2] for name in repositories}
        for listed in hosted:
            history.add_request(listed.number, listed.landed_hash, listed.title, listed.branch)
        self.all = [piece for footprint in footprints for piece in self._commits_and_openings(footprint)]
        # For each branch, when each pull request was first known to be from it.
        self._heads: dict[str, dict[int, int]] = defaultdict(dict)
        self._ends = {number: request.commit.landed_at for number, request in history.requests.items()}
        self._ends |= {listed.number: listed.ended_at for listed in hosted if listed.ended_at}
        self._learn_heads(footprints, hosted)
        for piece in self.all:
            self._find_request(piece)
        by_session = defaultdict(list)
        for piece in self.all:
            by_session[piece.footprint.session_id].append(piece)
        for footprint in footprints:
            self.all += self._from_edits(footprint, by_session[footprint.session_id])
        self.all = [piece for piece in self.all if not piece.made or self._was_made(piece, piece.made)]

    def is_side(self, branch: str) -> bool:
        return bool(branch) and branch not in self._history.default_names

    def has_branch(self, branch: str) -> bool:
        return branch in self._history.branches

    def uses(self, footprint: Footprint) -> list[PullRequestUse]:
        """Return a session's uses of this project's pull requests. A fork has the same name."""
        return [
            use
            for use in footprint.pull_requests
            if (
                use.repository.rpartition("/")[2] in self._names
                if use.repository and self._names
                else use.is_here
            )
        ]

    def endings(self, footprints: Sequence[Footprint]) -> dict[int, PullRequestUse]:
        """Return the pull requests that a session closed or merged, and none has opened again."""
        uses = sorted((use for f in footprints for use in self.uses(f)), key=lambda use: use.at)
        last = {use.number: use for use in uses if use.action != "named"}
        return {number: use for number, use in last.items() if use.action in ("closed", "merged")}

    def request_of(self, branch: str, at: int) -> int | None:
        """Return the pull request that work on a branch went into. A branch can have one after another."""
        going = {n: since for n, since in self._heads.get(branch, {}).items() if self._ends.get(n, at) >= at}
        opened = [number for number, since in going.items() if since <= at]
        return (
            max(opened, key=going.__getitem__) if opened else min(going, key=going.__getitem__, default=None)
        )

    def _was_made(self, piece: Piece, made: MadeCommit) -> bool:
        """Return whether a commit was made, and in this repository."""
        is_known_here = self.is_side(made.branch) and (made.branch in self._history.branches or piece.number)
        return bool(piece.landed or (made.subject and (made.is_sure or (made.hash and is_known_here))))

    def _commits_and_openings(self, footprint: Footprint) -> Iterator[Piece]:
        since = 0
        for made in footprint.commits:
            paths = {
                edit.path for edit in footprint.edits if edit.first_at <= made.until and edit.last_at >= since
            }
            piece, since = Piece(footprint, made.day, made.at, made.branch, made, paths=paths), made.at
            if landing := landing_of(made, footprint, self._history):
                piece.landed, piece.link = landing
                request = landing.commit.request
                # A number that the session wrote itself is an issue's.
                is_own = landing.commit.is_squash and landing.commit.subject == made.subject
                piece.number = request.number if request and not is_own else None
            yield piece
        for use in self.uses(footprint):
            if use.action == "opened":
                yield Piece(footprint, use.day, use.at, use.branch, number=use.number, opening=use)

    def _learn_heads(self, footprints: Sequence[Footprint], hosted: Sequence[HostedRequest]) -> None:
        uses = [use for footprint in footprints for use in self.uses(footprint)]
        # A pull request has one branch. That a session was on one when it named it is the weakest sign.
        known = [(use.action != "opened", use.at, use.branch, use.number) for use in uses]
        known += [(False, listed.opened_at, listed.branch, listed.number) for listed in hosted]
        known += [(False, r.commit.landed_at, r.branch, n) for n, r in self._history.requests.items()]
        known += [
            (True, piece.at, piece.branch, piece.number)
            for piece in self.all
            if piece.landed and piece.number
        ]
        sure = {number: branch for is_weak, _, branch, number in known if branch and not is_weak}
        for _, at, branch, opened in sorted(known, key=lambda entry: entry[1]):
            if self.is_side(branch) and sure.get(opened, branch) == branch:
                self._heads[branch].setdefault(opened, at)
        self._ends = {number: use.at for number, use in self.endings(footprints).items()} | self._ends
        # A pull request that was rebased onto the default branch leaves no number there.
        for piece in sorted(self.all, key=lambda piece: piece.at):
            if piece.landed and not piece.number and (number := self.request_of(piece.branch, piece.at)):
                is_in_time = piece.landed.landed_at >= self._heads[piece.branch][number]
                if number not in self._history.requests and (is_in_time or piece.link == "hash"):
                    piece.number = number
                    self._ends.setdefault(
                        number, max(piece.landed.landed_at, self._heads[piece.branch][number])
                    )

    def _find_request(self, piece: Piece) -> None:
        """Give a commit that was not found its pull request, and if that was squashed, its landing."""
        if not piece.made or piece.landed or piece.branch in self._history.default_names:
            return
        piece.number = self.request_of(piece.branch, piece.at)
        piece.number = piece.number or (self._named_nearby(piece) if piece.made.is_sure else None)
        request = self._history.requests.get(piece.number or 0)
        is_kept = request and (not piece.paths or not piece.paths.isdisjoint(request.paths))
        if request and request.commit.is_squash and is_kept and (piece.made.is_sure or piece.made.hash):
            piece.landed, piece.link = request.commit, "squash"

    def _named_nearby(self, piece: Piece) -> int | None:
        """Return the pull request that the session was looking at, unless something speaks against it."""
        uses = self.uses(piece.footprint)
        is_only = len({use.number for use in uses}) == 1
        edited = {edit.path for edit in piece.footprint.edits}
        elsewhere = {n for branch, heads in self._heads.items() if branch != piece.branch for n in heads}
        for use in sorted(uses, key=lambda use: abs(use.at - piece.at)):
            is_near = abs(use.at - piece.at) <= (DAY_SECONDS if is_only else _NEARBY_SECONDS)
            if not is_near or self._ends.get(use.number, piece.at) < piece.at:
                continue
            if request := self._history.requests.get(use.number):
                if not (piece.paths or edited).isdisjoint(request.paths) or (is_only and not edited):
                    return use.number
            elif use.number not in elsewhere and is_only:
                return use.number
        return None

    def _from_edits(self, footprint: Footprint, own: list[Piece]) -> Iterator[Piece]:
        """Yield the commits that others made of a session's edits, and by branch the edits in none."""
        landed = {piece.landed for piece in own if piece.landed}
        found: dict[object, Piece] = {}
        for edit in unaccounted(footprint.edits, landed):
            committed = [
                p for p in own if p.made and not p.landed and edit.path in p.paths and p.made.is_sure
            ]
            # While the session's own commit waits on its branch, one line in another is likely chance.
            least = 2 if committed and edit.branch in self._history.branches else 1
            holding = list(commits_holding(edit, self._history, least))
            if holding and committed:
                self._land(committed[0], holding[0])
            elif holding:
                for commit in (commit for commit in holding if commit not in landed):
                    piece = found.setdefault(commit, Piece(footprint, edit.day, edit.last_at, edit.branch))
                    piece.paths.add(edit.path)
                    self._land(piece, commit)
            elif self.is_side(edit.branch) and not any(edit.path in p.paths for p in own):
                piece = Piece(footprint, edit.day, edit.last_at, edit.branch)
                piece.number = self.request_of(edit.branch, edit.last_at)
                found.setdefault((edit.branch, edit.day), piece).paths.add(edit.path)
        yield from found.values()

    def _land(self, piece: Piece, commit: Commit) -> None:
        piece.landed, piece.link = commit, "lines"
        request = commit.request
        # A person's own `(#12)` on the default branch is as likely an issue's number.
        if request and (not commit.is_squash or commit.is_by_host or self.is_side(piece.branch)):
            piece.number = request.number
        elif not request and commit.committed_at >= piece.at - SLACK_SECONDS:
            piece.number = piece.number or self.request_of(piece.branch, piece.at)
