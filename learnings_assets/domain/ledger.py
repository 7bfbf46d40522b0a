"""The ledger's entries: whatever was judged, decided or done, and could not be worked out again."""

from datetime import date, datetime
from typing import Literal

from msgspec import Struct

from learnings_assets.domain.changes.records import Edit, LaterCommit, MadeCommit, PullRequestUse, Share
from learnings_assets.domain.periods import Level
from learnings_assets.domain.sessions.tools import Domain, Intent

VerdictAction = Literal["file", "review", "skip"]
LinkRelation = Literal["repeats", "resolves", "supersedes"]
TicketType = Literal["bug", "task", "note", "reopen"]
TicketState = Literal["filed", "review", "waiting", "dismissed"]
# `rejected` is closed as not wanted, and `gone` is deleted.
TicketStatus = Literal["open", "closed", "rejected", "gone"]
CurationAction = Literal["pin", "share", "mute", "reset"]
Friction = Literal["instruction", "error", "workaround", "late_check", "lookup"]
Judgement = Literal["summarize", "triage", "match", "patterns", "narrate", "classify"]
Outcome = Literal["started", "batched", "answered", "refused", "unusable", "failed"]


class LedgerEntry(Struct, frozen=True, kw_only=True, tag_field="entry", tag=str.lower):
    at: datetime | None = None  # set when it is appended


class Verdict(LedgerEntry, frozen=True):
    """What to do with an item: file, review or skip it, and whether to remember it."""

    item_id: str
    session_id: str
    action: VerdictAction
    is_remembered: bool
    reason: str
    analyst: str = ""  # empty when a rule decided
    was_resolved: bool | None = None  # the problem's tag. If a person changes that, it is triaged again
    title: str = ""  # for its ticket


class Link(LedgerEntry, frozen=True):
    """An item repeats, resolves or supersedes another."""

    item_id: str
    relation: LinkRelation
    target_id: str


class Sighting(LedgerEntry, frozen=True):
    """An item or an occurrence is evidence of a pattern. Without a pattern, it was judged to be of none."""

    pattern_id: str
    item_id: str
    noticed_on: date  # the last day of the window in which it was found


class Occurrence(LedgerEntry, frozen=True):
    """A friction that recurs came up in a session on one day. Code finds these in the digests."""

    occurrence_id: str
    session_id: str
    project: str
    day: date
    kind: Friction
    key: str  # equal for the same friction
    text: str
    transcript: str
    first_line: int
    quote: str
    turns: int = 1  # that it cost
    remedy: str = ""  # the command that then worked
    signature: str = ""  # as an item about the same error has it


class Adoption(LedgerEntry, frozen=True):
    """An instruction file says what a pattern proposes, or no longer does. The latest entry stands."""

    pattern_id: str
    file: str  # "" if none says it
    said: str
    day: date  # since when


class Scan(LedgerEntry, frozen=True):
    """The window that ends on `day` was searched for patterns. `inputs` identifies the items it held."""

    day: date
    inputs: str


class Filing(LedgerEntry, frozen=True):
    """A ticket's new state. `waiting` with a tracker is the intent to file, and `filed` the receipt."""

    ticket_id: str
    project: str
    type: TicketType
    title: str
    source_id: str
    state: TicketState
    reason: str = ""
    location: str = ""
    filed_on: date | None = None
    last_seen: date | None = None
    tracker: str = ""  # a folder, within the archive or in full, or `github:owner/name`
    target: str = ""  # the tracker's id of the ticket that it is, or is a note on
    item_ids: tuple[str, ...] = ()  # the items that it reports


class Review(LedgerEntry, frozen=True):
    """A person's decision on a ticket. It holds for every item that repeats one of these."""

    ticket_id: str
    decision: Literal["accept", "dismiss"]
    day: date
    item_ids: tuple[str, ...] = ()
    title: str = ""
    text: str = ""


class Match(LedgerEntry, frozen=True, tag="matching"):
    """The existing ticket that a model took an item to be about, if any."""

    item_id: str
    ticket: str
    is_answered: bool = True


class Readback(LedgerEntry, frozen=True):
    """A ticket's status in its tracker has changed."""

    ticket_id: str
    target: str
    status: TicketStatus
    closed_at: datetime | None = None
    closed_on: date | None = None


class Actioning(LedgerEntry, frozen=True):
    """A pattern's ticket was written in its file. That is done once, so that a person can undo it."""

    pattern_id: str
    ticket: str


class Labeling(LedgerEntry, frozen=True):
    """A ticket's labels in its tracker have changed.

    They pick the topic for a prompt that names the ticket.
    """

    project: str
    target: str
    labels: tuple[str, ...]


class Note(LedgerEntry, frozen=True):
    """Something to remember that came from no session: the user or an agent has added it."""

    note_id: str
    project: str  # empty if it is for all
    text: str
    topic: str
    author: str
    day: date


class Curation(LedgerEntry, frozen=True):
    """A person pinned, muted or reset an item, a pattern or a note.

    To `share` is to pin for every project.
    """

    id: str
    action: CurationAction
    day: date


class Seal(LedgerEntry, frozen=True):
    """A revision of a rollup became final, with this hash of its file."""

    level: Level
    period_start: date
    revision: int
    file: str
    sha256: str
    is_blanked: bool = False  # a second seal, of the file with its text taken out by `forget`


class Tombstone(LedgerEntry, frozen=True):
    """A session is forgotten. Each machine that finds more of it adds one, and none holds any text."""

    session_id: str
    item_ids: tuple[str, ...] = ()
    days: tuple[date, ...] = ()  # whose rollups may mention it
    pattern_ids: tuple[str, ...] = ()  # whose wording may come from it
    ticket_ids: tuple[str, ...] = ()  # that mention it
    is_settled: bool = False  # the host has cleared all these, so what it writes in them later is clean


class Naming(LedgerEntry, frozen=True):
    """Sessions that ran in `folder` on `machine` belong to `project`."""

    project: str
    machine: str
    folder: str
    root: str  # the main checkout, or the folder if that is unknown
    remote: str = ""
    is_repository: bool = False
    clone: str = ""  # tells this clone from others, wherever it and its remote move
    commit: str = ""  # that it had, and that another clone of it will have


class Call(LedgerEntry, frozen=True):
    """A model call. It is recorded before it is made, at the most that it can cost, and again after."""

    call_id: str
    day: date  # whose budget pays for it
    machine: str
    analyst: str
    judgement: Judgement
    subject: str
    model: str
    key: str  # equal for requests that one reply would answer
    outcome: Outcome
    cost_usd: float
    input_tokens: int = 0  # neither read from the cache nor written to it
    cache_write_tokens: int = 0
    cache_read_tokens: int = 0
    output_tokens: int = 0
    batch_id: str = ""
    error: str = ""


class Rejection(LedgerEntry, frozen=True):
    """The number of parts of a valid reply that were dropped or left out for one reason."""

    judgement: Judgement
    subject: str
    reason: str
    count: int


class Classification(LedgerEntry, frozen=True):
    """A model's classification of a tool or a command."""

    key: str
    intent: Intent
    domain: Domain
    confidence: float


class Footprint(LedgerEntry, frozen=True):
    """What a session did to its repository, as its digest shows. That of the largest digest stands."""

    session_id: str
    project: str
    digest_size: int
    days: tuple[date, ...] = ()
    began_at: int = 0
    branch: str = ""  # where it began
    is_headless: bool = False  # its agent says that a program started it
    template: str = ""  # a hash of how its only prompt opens, if that is long
    edits: tuple[Edit, ...] = ()
    commits: tuple[MadeCommit, ...] = ()
    pull_requests: tuple[PullRequestUse, ...] = ()
    named_hashes: tuple[str, ...] = ()  # in its first prompt


class Attribution(LedgerEntry, frozen=True):
    """The changes that a session took part in, as a look at a checkout found them. The latest stands."""

    session_id: str
    digest_size: int  # of its footprint
    shares: tuple[Share, ...] = ()
    has_checkout: bool = False  # whole and up to date


class Release(LedgerEntry, frozen=True):
    """A version's tag is on a project's default branch."""

    project: str
    tag: str
    hash: str
    day: date  # when it was tagged, or landed if that was later


class Followup(LedgerEntry, frozen=True):
    """The commits that landed after a loose end and are most like it. The latest entry stands."""

    item_id: str
    commits: tuple[LaterCommit, ...]


class Settlement(LedgerEntry, frozen=True):
    """What has become of a loose end. It is closed if it is `done`, unless that commit is `reverted`.

    A `step`, such as pushing, is a change's state and no work. What is `scripted` came from a program's
    prompt or its experiments, or from pasted text, and counts for nothing, whatever its kind.
    """

    item_id: str
    finding: Literal["done", "step", "scripted", "doubtful", "open", "reverted"]
    day: date  # from which that holds
    commit: str = ""
    subject: str = ""
    analyst: str = ""  # empty when a rule decided
    seen: tuple[str, ...] = ()  # the commits that the analyst was shown, by their first 12 digits


class Reassessment(LedgerEntry, frozen=True):
    """A remembered item names a file or a name that its project no longer has, or has again.

    The newest look stands.
    """

    item_id: str
    reason: str  # why it is stale, or "" if it is not
    committed_at: int  # of the newest commit that was looked at


AnyEntry = (
    Verdict
    | Link
    | Sighting
    | Occurrence
    | Adoption
    | Scan
    | Filing
    | Review
    | Match
    | Readback
    | Actioning
    | Labeling
    | Note
    | Curation
    | Seal
    | Tombstone
    | Naming
    | Call
    | Rejection
    | Classification
    | Footprint
    | Attribution
    | Release
    | Followup
    | Settlement
    | Reassessment
)
