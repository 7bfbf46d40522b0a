"""A stretch of a repository's default branch: which commits landed, when, and with which pull request."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

_MERGED_REQUEST = re.compile(
    r"^Merge pull request #(\d{1,7}) from [^/\s]+/(\S+)|^Merged in \S+ \(pull request #(\d{1,7})\)"
    r"|(?:\nSee merge request \S*!|^Merged PR |^Merge pull request '[^\n]*' \(#)(\d{1,7})"
)
_TITLED = re.compile(r"Merged PR \d+: (.+)|Merge pull request '(.+)' \(#")  # by Azure, and by Gitea
_LISTED_HASH = re.compile(r"(?m)^commit ([0-9a-f]{7})|cherry picked from commit ([0-9a-f]{7})")
_MERGED_BRANCH = re.compile(r"Merge branch '([^']+)'")
_SQUASHED = re.compile(r" \(#(\d{1,7})\)$")
_NUMBERS = re.compile(r"\(#(\d{1,7})\)")
_REVERTS = re.compile(r"This reverts commit ([0-9a-f]{7,40})|^Reverts \S*#(\d{1,7})", re.MULTILINE)
_CLOSES = re.compile(r"(?i)\b(?:clos|fix|resolv)(?:e[sd]?)?:? #(\d{1,7})\b")
_BARE_VERSION = re.compile(r"v?\d")
USUAL_DEFAULTS = ("main", "master", "trunk")


@dataclass(eq=False)
class Commit:
    """A commit on the default branch. `History` fills in the fields from `carrier` on."""

    hash: str
    parents: Sequence[str]
    authored_at: int
    committed_at: int
    is_by_host: bool  # GitHub made it, as when it squashes a pull request
    subject: str
    body: str
    paths: Sequence[str]
    carrier: "Commit | None" = None  # the merge that brought it to the default branch, if one did
    request: "MergedRequest | None" = None
    reverted_by: "Commit | None" = None
    forwarded_at: int = 0  # when a fast-forward brought it, if one did

    @property
    def landing(self) -> "Commit":
        return self.carrier or self

    @property
    def landed_at(self) -> int:
        return max(self.landing.committed_at, self.landing.forwarded_at)

    @property
    def is_reverted(self) -> bool:
        return bool(self.reverted_by or self.landing.reverted_by)

    @property
    def bare_subject(self) -> str:
        """Its subject without the number that a squash adds."""
        return _SQUASHED.sub("", re.sub(r"^Merged PR \d+: ", "", self.subject))

    @property
    def is_squash(self) -> bool:
        return self.request is not None and self.request.commit is self and len(self.parents) < 2

    @property
    def issues(self) -> set[int]:
        """The issues that it says it closes."""
        return set(map(int, _CLOSES.findall(f"{self.subject}\n{self.body}")))


@dataclass(eq=False)
class MergedRequest:
    """A pull request, as its merge commit or its squash tells of it."""

    number: int
    commit: Commit
    title: str
    branch: str = ""
    paths: set[str] = field(default_factory=set)


@dataclass
class History:
    """What a checkout shows. With the defaults, it stands for a checkout that is missing."""

    commits: Sequence[Commit] = ()
    tips: Sequence[str] = ()  # of the default branch: the remotes' first, then the local one
    default_names: Sequence[str] = USUAL_DEFAULTS
    branches: Mapping[str, str] = field(default_factory=dict)  # each name's tip, local or remote
    tags: Mapping[str, str] = field(default_factory=dict)  # the commit of each version
    tagged_at: Mapping[str, int] = field(default_factory=dict)
    fast_forwards: Sequence[tuple[str, str, int]] = ()  # of the local default branch: from, to and when
    is_whole: bool = False  # neither missing nor shallow
    updated_at: float = 0  # when it last heard from its remote
    fetched_at: float = 0  # the same, but only as far as its default branch or a fetch shows it
    added_marks: Callable[[Commit, str], set[int]] = lambda commit, path: set()
    has_object: Callable[[str], bool] = lambda name: False  # on any branch, or on none

    def __post_init__(self) -> None:
        self._by_hash = {commit.hash: commit for commit in self.commits}
        self._hashes = sorted(self._by_hash)
        self.requests: dict[int, MergedRequest] = {}
        self.landed: list[Commit] = []  # in the order of landing
        self._seen: set[str] = set()
        for tip in self.tips:
            self._walk(tip, None, None)
        self.by_subject: dict[str, list[Commit]] = defaultdict(list)
        self.by_path: dict[str, list[Commit]] = defaultdict(list)
        self.by_listed_hash: dict[str, Commit] = {}  # by the first seven digits of what it was made from
        self.by_time = sorted(self.landed, key=lambda commit: commit.authored_at)
        for commit in self.by_time:
            lines = commit.body.split("\n") if commit.is_squash else []
            listed = [line[2:].strip() for line in lines if line.startswith("* ")]
            for subject in {
                commit.subject,
                commit.bare_subject,
                *listed,
                *(_SQUASHED.sub("", s) for s in listed),
            }:
                self.by_subject[" ".join(subject.split())].append(commit)
            for stacked in filter(None, map(_SQUASHED.search, listed)):  # it was merged into this one
                self.requests.setdefault(int(stacked[1]), MergedRequest(int(stacked[1]), commit, ""))
            self.by_listed_hash |= {"".join(found): commit for found in _LISTED_HASH.findall(commit.body)}
            for path in commit.paths:
                self.by_path[path].append(commit)
        self._note_reverts()
        for start, end, at in self.fast_forwards:
            brought = []
            while end != start and end in self._by_hash:
                brought.append(self._by_hash[end])
                end = next(iter(brought[-1].parents), "")
            for commit in brought if end == start or start not in self._by_hash else ():
                commit.forwarded_at = at
        tagged = ((self._by_hash.get(name), tag) for tag, name in self.tags.items())
        # Where a repository tags its packages too, `v1.2` speaks for `parser-v1.2`.
        whole = {name for tag, name in self.tags.items() if _BARE_VERSION.match(tag)}
        releases = ((c, tag) for c, tag in tagged if c and (_BARE_VERSION.match(tag) or c.hash not in whole))
        self.releases = sorted(releases, key=lambda release: (release[0].landed_at, release[1]))

    def find(self, start: str) -> Commit | None:
        """Return the commit whose hash starts so."""
        found = self._hashes[bisect_left(self._hashes, start) :][:1] if start else []
        return self._by_hash[found[0]] if found and found[0].startswith(start) else None

    def add_request(self, number: int, commit_hash: str, title: str, branch: str) -> None:
        """Note a merged pull request that git's messages do not name."""
        if number not in self.requests and (commit := self.find(commit_hash)):
            commit.request = MergedRequest(number, commit, title, branch, set(commit.paths))
            self.requests[number] = commit.request

    def release_of(self, commit: Commit) -> str:
        """Return the first version that holds a commit."""
        later = (r for r in self.releases if r[0].landed_at >= commit.landed_at)
        return next((tag for tagged, tag in later if self._descends(tagged, commit)), "")

    def _descends(self, later: Commit, earlier: Commit) -> bool:
        waiting, seen = [later], {later.hash}
        while waiting:
            if (commit := waiting.pop()) is earlier:
                return True
            parents = (self._by_hash.get(name) for name in commit.parents if name not in seen)
            waiting += [parent for parent in parents if parent and parent.landed_at >= earlier.landed_at]
            seen.update(commit.parents)
        return False

    def _walk(self, tip: str, carrier: Commit | None, request: MergedRequest | None) -> None:
        """Take in a line of first parents, oldest first, and what each of its merges brought."""
        line = []
        while tip in self._by_hash and tip not in self._seen:
            self._seen.add(tip)
            line.append(self._by_hash[tip])
            tip = next(iter(line[-1].parents), "")
        for commit in reversed(line):
            own = _request_of(commit, may_be_squash=request is None)
            commit.carrier, commit.request = carrier, own or request
            if own:  # a pull request that was opened again ends in both its numbers
                for number in (own.number, *map(int, _NUMBERS.findall(commit.subject) * commit.is_by_host)):
                    self.requests.setdefault(number, own)
            if commit.request:
                commit.request.paths.update(commit.paths)
            for parent in commit.parents[1:]:
                self._walk(parent, carrier or commit, commit.request)
            self.landed.append(commit)

    def _note_reverts(self) -> None:
        """Mark what was reverted. Going backwards, a revert that was itself reverted is known in time."""
        for revert in reversed(self.landed):
            if revert.is_reverted:
                continue
            for name, number in _REVERTS.findall(revert.body):
                request = self.requests.get(int(number or 0))
                if target := request.commit if request else self.find(name):
                    target.reverted_by = revert


def merged_branch(commit: Commit) -> str:
    """Return the branch that a merge commit names, if any."""
    return found[1] if (found := _MERGED_BRANCH.match(commit.subject)) else ""


def _request_of(commit: Commit, may_be_squash: bool) -> MergedRequest | None:
    if merged := _MERGED_REQUEST.search(f"{commit.subject}\n{commit.body}"):
        titled = _TITLED.match(commit.subject)
        title = titled[1] or titled[2] if titled else commit.body.strip().partition("\n")[0]
        number = int(merged[1] or merged[3] or merged[4])
        return MergedRequest(number, commit, title, merged[2] or merged_branch(commit))
    squashed = _SQUASHED.search(commit.subject) if may_be_squash or commit.is_by_host else None
    return MergedRequest(int(squashed[1]), commit, commit.bare_subject) if squashed else None
