"""Asks the model to rate and link a project's new items. Code applies the thresholds and checks the links."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from learnings_assets.analysts.claude.asking import ModelContext, listing, with_short_ids
from learnings_assets.analysts.claude.grounding import LEFT_OUT, UNKNOWN_ID, Rejected, drop_unsupported
from learnings_assets.analysts.claude.schemas import Settled, TriageReply
from learnings_assets.domain.changes.records import LaterCommit
from learnings_assets.domain.ledger import Link, LinkRelation, Settlement, Verdict
from learnings_assets.domain.sessions.session import Claim
from learnings_assets.domain.text.strings import fingerprint, one_line
from learnings_assets.domain.tickets.verdicts import SURE_ENOUGH, cautious_verdict, verdict_from_rating
from learnings_assets.similarity import closest

ITEMS_AT_ONCE = 60
# Of a project's history, a request holds only the most similar items and the latest open ones.
_ALIKE, _OPEN = 80, 30


def triage(
    context: ModelContext, new: Sequence[Claim], known: Sequence[Claim]
) -> Sequence[Verdict | Link | Settlement]:
    still_open = [claim for claim in known if claim.item.is_loose_end and not claim.resolved_on]
    texts = [claim.item.text for claim in new]
    alike = closest(texts, known, lambda claim: claim.item.text, _ALIKE, context.embedder) if new else []
    shown = sorted(
        {*alike, *still_open[-_OPEN:] * bool(new), *(claim for claim in known if claim.later)},
        key=lambda claim: claim.order,
    )
    asked, older = with_short_ids("n", new), with_short_ids("k", shown)
    claims = asked | older
    times = {order: rank for rank, order in enumerate(sorted(claim.order for claim in claims.values()), 1)}

    def line(claim: Claim) -> str:
        closed = f" (closed on {claim.resolved_on})" if claim.resolved_on else ""
        doubt = "" if claim.item.confidence >= SURE_ENOUGH else " (only inferred)"
        place = f"t{times[claim.order]} {claim.day} {claim.session_id[-6:]}"
        return f"{place} {one_line(claim.item.described, 600)}{closed}{doubt}"

    def whole(claim: Claim) -> str:
        return " | ".join(
            [line(claim), *(f"{label}: {one_line(text, 200)}" for label, text in claim.item.details)]
        )

    first, later = next(iter(claims.values())), _LaterCommits(claims)
    project, subject = first.project, first.item.item_id + (f" {later.key}" if not new else "")
    lists = {
        "known": listing(older, lambda claim: whole(claim) if claim.later else line(claim)),
        "new": listing(asked, whole),
        "landed": later.text,
    }
    with context.question("triage", f"{project} {subject}") as question:
        reply = question.ask_unless_parked(
            TriageReply, f"Items of {project} got the cautious default", **lists
        )
        if reply is None:
            cautious = [cautious_verdict(claim, "the analyst could not rate it") for claim in new]
            return [*later.settlements(None, context.settings.analyst, question.rejected), *cautious]
        verdicts = {}
        for rating in reply.verdicts:
            if claim := asked.get(rating.id):
                why, title = (
                    one_line(drop_unsupported(text, "".join(lists.values()), question.rejected), 200).rstrip(
                        "."
                    )
                    for text in (rating.reason, rating.title or "")
                )
                verdict = verdict_from_rating(
                    claim, rating.worth, rating.is_remembered, why, context.settings.filing_thresholds
                )
                verdicts[rating.id] = replace(verdict, title=title)
            else:
                question.rejected[UNKNOWN_ID] += 1
        question.rejected[LEFT_OUT] += len(asked) - len(verdicts)
        links, doubts = [], []
        for said in reply.links:
            if said.item not in claims or said.target not in claims:
                question.rejected[UNKNOWN_ID] += 1
                continue
            # A repeat always points from the new to the known or to the earlier, so that there is no circle.
            pair = [said.item, said.target]
            if said.relation == "repeats":
                pair.sort(key=lambda name: (name in asked, claims[name].order), reverse=True)
            claim, target = (claims[name] for name in pair)
            # A decision is never a ticket, so one that was taken for its repeat would be lost.
            is_lost = (said.relation, target.item.kind) == ("repeats", "decision") and (
                claim.item.kind != "decision" and pair[0] in verdicts and verdicts[pair[0]].action == "file"
            )
            if not is_lost and (relation := _checked(claim, said.relation, target)):
                links.append(Link(claim.item.item_id, relation, target.item.item_id))
                continue
            question.rejected["a link that the items' kinds or order rule out"] += 1
            is_back = said.relation == "repeats" and target.resolved_on
            # What was taken to be done or known must not be filed because the link was refused.
            for name in pair if said.relation == "repeats" else pair[1:]:
                if (
                    name in verdicts
                    and verdicts[name].action == "file"
                    and not is_back
                    and claim is not target
                ):
                    other = claim if claims[name] is target else target
                    why = (
                        f"the analyst linked it with {other.item.item_id} ({said.relation}), which "
                        f"could not be confirmed"
                    )
                    verdicts[name] = replace(verdicts[name], action="review", reason=why)
                elif name in older and said.relation != "repeats" and target.item.is_loose_end:
                    doubts.append(
                        Settlement(
                            target.item.item_id, "doubtful", claim.day, "", "", context.settings.analyst
                        )
                    )
        settlements = later.settlements(reply.settled, context.settings.analyst, question.rejected)
    unrated = "the analyst did not rate it"
    return [
        *dict.fromkeys(links),
        *settlements,
        *doubts,
        *(verdicts.get(name) or cautious_verdict(asked[name], unrated) for name in asked),
    ]


def _checked(claim: Claim, relation: LinkRelation, target: Claim) -> LinkRelation | None:
    """Return the relation, or the one that it amounts to, unless the claims' kinds or order rule it out."""
    if claim is target:
        return None
    if relation == "repeats":
        is_back = target.resolved_on is not None and target.resolved_on < claim.day
        if claim.item.is_loose_end == target.item.is_loose_end:
            return None if is_back else relation
        is_fix = claim.item.is_resolved or claim.item.kind == "success"
        return _checked(claim, "resolves", target) if is_fix else None
    # On one day, an item that an earlier release stored has no time of its own.
    is_timed = claim.is_timed and target.is_timed
    if claim.item.is_hearsay or (claim.order < target.order and (claim.day < target.day or is_timed)):
        return None
    return relation if target.item.is_loose_end and not claim.item.is_loose_end else "supersedes"


class _LaterCommits:
    """Lists the commits that landed after some claims, and checks what the model makes of them."""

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
