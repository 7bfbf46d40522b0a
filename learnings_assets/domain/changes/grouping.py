"""Groups pieces of work into changes: by pull request, else by branch, else by a session's day."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import tzinfo

from learnings_assets.domain.changes.history import Commit, merged_branch
from learnings_assets.domain.changes.pieces import Piece, Pieces
from learnings_assets.domain.ledger import Footprint
from learnings_assets.domain.periods import local_day

Key = tuple[object, ...]  # the same on every machine
_REVIEW_SECONDS = 3600  # within which a scripted session follows the work that it is about


def grouped(
    pieces: Pieces, footprints: Sequence[Footprint], scripted: Collection[str], zone: tzinfo
) -> dict[Key, list[Piece]]:
    """Return each change's pieces, oldest first. A session that only looks at a change gets an empty one."""
    groups: dict[Key, list[Piece]] = defaultdict(list)
    owners: dict[Commit, Key] = {}
    landings: dict[str, list[tuple[int, Key]]] = defaultdict(list)  # by branch, with the last work in each
    # A commit belongs where the session that made it puts it.
    for piece in sorted((p for p in pieces.all if p.landed), key=lambda p: (not p.made, p.at)):
        assert piece.landed
        piece.branch = piece.branch if pieces.is_side(piece.branch) else _side_merged(pieces, piece.landed)
        key = _key(piece, pieces, local_day(piece.landed.landed_at, zone))
        groups[key := owners.setdefault(piece.landed, key)].append(piece)
        carrier = piece.landed.carrier
        landings[piece.branch].append((carrier.committed_at if carrier else piece.at, key))
    unlanded = sorted((p for p in pieces.all if not p.landed), key=lambda p: (not p.made, p.at))
    for piece in unlanded:
        # Where later work on its branch has landed, this was amended, squashed or dropped on the way.
        later = [landing for landing in landings[piece.branch] if landing[0] >= piece.at]
        is_overtaken = later and pieces.is_side(piece.branch) and not piece.number
        key = min(later, key=lambda landing: landing[0])[1] if is_overtaken else _key(piece, pieces)
        if piece.made or piece.opening or key in groups or not (piece.number or landings[piece.branch]):
            groups[key].append(piece)
    busy = {piece.footprint.session_id for group in groups.values() for piece in group}
    work = [(piece, key) for key, group in groups.items() for piece in group]
    for footprint in (f for f in footprints if f.session_id not in busy and f.days):
        if onlooker := _onlooker(footprint, footprint.session_id in scripted, pieces, work):
            groups[onlooker[1]].append(onlooker[0])
    return {key: sorted(group, key=lambda piece: piece.at) for key, group in groups.items()}


def _side_merged(pieces: Pieces, commit: Commit) -> str:
    branch = commit.request.branch if commit.request else merged_branch(commit.landing)
    return branch if pieces.is_side(branch) else ""


def _key(piece: Piece, pieces: Pieces, *landed_on: object) -> Key:
    if piece.number:
        return "pull request", piece.number
    if pieces.is_side(piece.branch):
        return "branch", piece.branch, *landed_on
    return "run", piece.footprint.session_id, piece.day


def _onlooker(
    footprint: Footprint, is_scripted: bool, pieces: Pieces, work: list[tuple[Piece, Key]]
) -> tuple[Piece, Key] | None:
    """Return the change that a session with no work of its own is about, with an empty piece for it."""
    piece = Piece(footprint, footprint.days[0], footprint.began_at, footprint.branch)
    numbers = {use.number for use in pieces.uses(footprint)}
    piece.number = numbers.pop() if len(numbers) == 1 else None
    if piece.number:
        key = _key(piece, pieces)
        uses = pieces.uses(footprint)
        piece.branch = next((use.branch for use in uses if pieces.is_side(use.branch)), "")
        is_its_work = is_scripted or any(use.action != "named" for use in uses)
        return (piece, key) if is_its_work or any(key == other for _, other in work) else None
    if not is_scripted:
        return None
    for other, key in work if footprint.named_hashes else ():
        hashes = [commit.hash for commit in (other.made, other.landed) if commit]
        if any(known[:7] == named[:7] for known in hashes for named in footprint.named_hashes):
            return piece, key
    is_side = pieces.is_side(piece.branch)
    if is_side and (number := pieces.request_of(piece.branch, piece.at)):
        piece.number = number
        return piece, _key(piece, pieces)
    alike = [w for w in work if (w[0].branch == piece.branch if is_side else w[1][0] == "run")]
    nearest = min(alike, key=lambda w: abs(w[0].at - piece.at), default=None)
    if nearest and (is_side or abs(nearest[0].at - piece.at) <= _REVIEW_SECONDS):
        return piece, nearest[1]
    return (piece, _key(piece, pieces)) if is_side and pieces.has_branch(piece.branch) else None
