"""Shows triage the commits that landed after each loose end, and checks what it makes of them."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from learnings_assets.analysts.claude.asking import listing, with_short_ids
from learnings_assets.analysts.claude.grounding import UNKNOWN_ID, Rejected
from learnings_assets.analysts.claude.schemas import Settled
from learnings_assets.domain.changes.records import LaterCommit
from learnings_assets.domain.ledger import Settlement
from learnings_assets.domain.sessions.session import Claim
from learnings_assets.domain.text.strings import fingerprint


class LaterListing:
    """The later commits of some claims, which are keyed by their ids in the request."""

    def __init__(self, claims: Mapping[str, Claim]) -> None:
        self._claims = {name: claim for name, claim in claims.items() if claim.later}
        merged: dict[str, LaterCommit] = {}
        for commit in (commit for claim in self._claims.values() for commit in claim.later):
            other = merged.get(commit.hash, commit)
            excerpt = (
                other.excerpt if commit.excerpt in other.excerpt else f"{other.excerpt} {commit.excerpt}"
            )
            paths = tuple(dict.fromkeys(other.paths + commit.paths))
            merged[commit.hash] = replace(other, paths=paths, excerpt=excerpt[:600])
        self._commits = with_short_ids("c", sorted(merged.values(), key=lambda commit: commit.day))
        self.text = listing(self._commits, self._line)
        self.key = fingerprint(*merged, length=6)

    def _line(self, commit: LaterCommit) -> str:
        after = [name for name, claim in self._claims.items() if commit.hash in {c.hash for c in claim.later}]
        said = f" | {commit.excerpt}" if commit.excerpt.strip() else ""
        files = ", ".join(commit.paths)
        return f"{commit.day}, after {', '.join(after)}: {commit.subject}{said} | Files: {files}"

    def settlements(
        self, said: Sequence[Settled] | None, analyst: str, rejected: Rejected
    ) -> list[Settlement]:
        """Return one for each claim, so that none is asked about twice. Unanswered, all are doubtful."""
        answers = {}
        for answer in said or ():
            claim, commit = self._claims.get(answer.item), self._commits.get(answer.commit)
            if claim and commit and commit.day >= claim.day:
                answers[answer.item] = commit, answer.is_certain
            else:
                rejected[UNKNOWN_ID] += 1
        found = []
        for name, claim in self._claims.items():
            seen = tuple(commit.hash[:12] for commit in claim.later)
            entry = Settlement(claim.item.item_id, "open", claim.day, analyst=analyst, seen=seen)
            if name in answers or said is None:
                commit, is_certain = answers.get(name, (claim.later[-1], False))
                entry = replace(entry, day=commit.day, commit=commit.hash, subject=commit.subject)
                entry = replace(entry, finding="done" if is_certain else "doubtful")
            found.append(entry)
        return found
