"""Reads what a session did to its repository from its events: edits, commits and pull requests."""

import posixpath
import re
from collections.abc import Sequence
from datetime import date, tzinfo
from itertools import pairwise

from msgspec.structs import replace

from learnings_assets.domain.changes.commit_calls import commit_calls, is_throwaway, unquoted
from learnings_assets.domain.changes.records import Edit, MadeCommit, PullRequestUse, RequestAction
from learnings_assets.domain.ledger import Footprint
from learnings_assets.domain.periods import local_day
from learnings_assets.domain.projects import normal_path
from learnings_assets.domain.sessions.events import CUT, OPENS_PULL_REQUEST, PLAN_APPROVED, Event
from learnings_assets.domain.sessions.shell import commands
from learnings_assets.domain.text.strings import fingerprint, one_line

_MARKS_A_FILE = 8
# A person, too, may open each task with the same sentence. So work that edits must share more of its prompt.
_TEMPLATE_WORDS, _EDITING_WORDS, _LEAST_WORDS = 10, 30, 20
_LONGEST_CALL_SECONDS = 600  # for one whose end is not recorded
_NESTED_WORKTREE = re.compile(r"^(?:\.claude/|\.)worktrees/[^/]+/")
_BRANCH = re.compile(
    r"(?m)^(?:Switched to (?:a new |and reset )?branch '|Already on '|On branch |## (?=\S+\.\.\.))"
    r"([^\s']+?)(?:'|\.\.\.|\r?$)"
)
_SWITCH = re.compile(
    r"git (?:checkout -[bB]|switch -[cC]|branch -[mM]) ([\w./-]+)(?: (?:-\S+|\S+/\S+|main|master))*$"
)
_PUSHED = re.compile(r"\bHEAD(?: -> |:(?:refs/heads/)?)([\w./-]+)")
_ELSEWHERE = re.compile(r"""(?:\bcd|git -C) ["']?([^\s"';&|]+)""")
_ADDRESS = re.compile(r"https?://[\w.:-]+/([\w./-]+?)/(?:pull|-/merge_requests|pull-requests)/(\d{1,7})\b")
_REQUEST_COMMAND = re.compile(r"(?:\S+=\S* )*(?:\S*/)?(?:gh pr|glab mr) (\w+)")
_IN_PROSE = re.compile(r"(?i)\b(?:PR|pull request) #?(\d{1,7})\b")
_IN_API = re.compile(r"repos/([\w.-]+/[\w.-]+)/pulls/(\d{1,7})\b")
_REFUSED = re.compile(r"(?i)not mergeable|\b(?:error|failed|cannot)\b")
_ACTIONS: dict[str, RequestAction] = {"close": "closed", "reopen": "reopened", "merge": "merged"}
_HASH = re.compile(r"\b(?=[a-f]*\d)[0-9a-f]{7,40}\b")


class FootprintReader:
    """Folds a session's events into its footprint. `roots` are the folders that its checkout may be."""

    def __init__(self, folder: str, roots: Sequence[str], zone: tzinfo) -> None:
        self._folder, self._roots, self._zone = normal_path(folder), roots, zone
        self._branch = self._first_branch = ""
        self._is_here = True  # of the event in hand
        self._is_headless: bool | None = None
        self._prompts: list[str] = []
        self._moments: list[int] = []
        self._edits: dict[tuple[str, date], Edit] = {}
        self._commits: list[MadeCommit] = []
        self._requests: dict[tuple[object, ...], PullRequestUse] = {}

    def read(self, events: Sequence[Event]) -> None:
        results = {event.ref: event for event in events if event.kind == "result"}
        for event in events:
            self._is_here = True
            if event.place and not (event.subagent and self._moments):
                self._branch = event.place.branch if event.place.branch != "HEAD" else ""
                self._first_branch = self._first_branch or self._branch
                self._is_headless = self._is_headless is not False and event.place.is_scripted
            elif event.kind in ("prompt", "command", "answer") and not event.subagent:
                self._prompts.append(event.text if event.kind == "prompt" else "")
                self._note_named(event, event.text[:2000])
            elif event.kind == "call":
                self._call(event, results.get(event.id))
            if event.kind in ("prompt", "reply", "call"):
                self._moments.append(event.at)

    def footprint(self, session_id: str, project: str, digest_size: int) -> Footprint:
        first = self._prompts[0] if self._prompts else ""
        return Footprint(
            session_id,
            project,
            digest_size,
            tuple(sorted({self._day(at) for at in {at // 900 * 900 for at in self._moments}})),
            min(self._moments, default=0),
            self._first_branch,
            bool(self._is_headless),
            _template(first, _EDITING_WORDS if self._edits else _TEMPLATE_WORDS)
            if len(self._prompts) == 1
            else "",
            tuple(self._edits.values()),
            tuple(self._commits),
            tuple(self._requests.values()),
            tuple(dict.fromkeys(_HASH.findall(first[:2000])))[:5],
        )

    def _day(self, at: int) -> date:
        return local_day(at, self._zone)

    def _within(self, path: str) -> str | None:
        """Return a path within the repository, which is "" for its root, or None if it lies outside."""
        full = posixpath.normpath(path if re.match(r"[/~$]|[A-Z]:/", path) else f"{self._folder}/{path}")
        inside = (f"{full}/"[len(root) + 1 :] for root in self._roots if f"{full}/".startswith(f"{root}/"))
        return next((_NESTED_WORKTREE.sub("", rest).rstrip("/") for rest in inside), None)

    def _call(self, call: Event, result: Event | None) -> None:
        output = result.text if result else ""
        if call.action == "edit" and not (result and result.is_error):
            self._edit(call)
        elif OPENS_PULL_REQUEST.search(call.tool):
            self._note_opened(call, output, self._branch, call.text if call.action != "shell" else "")
        elif call.action == "shell" and re.search(r"\b(?:git|gh|glab) ", call.text):
            self._shell(call, result, output)

    def _edit(self, call: Event) -> None:
        day = self._day(call.at)
        for path in filter(
            None, (self._within(normal_path(line)) for line in call.text.split("\n") if line != CUT)
        ):
            earlier = self._edits.get((path, day)) or Edit(path, day, call.at, call.at)
            marks = tuple(dict.fromkeys(earlier.marks + call.marks))
            # The first lines find the first commit, and the last are likeliest to have stayed.
            marks = marks if len(marks) <= _MARKS_A_FILE else marks[:2] + marks[2 - _MARKS_A_FILE :]
            self._edits[path, day] = replace(earlier, last_at=call.at, branch=self._branch, marks=marks)

    def _shell(self, call: Event, result: Event | None, output: str) -> None:
        ran = commands(call.text)
        lines = [" ".join(words) for words in ran]
        folders = [call.folder, *(found[1] for line in lines if (found := _ELSEWHERE.match(line)))]
        self._is_here = is_here = all(
            self._within(normal_path(folder)) is not None for folder in folders if folder
        )
        branch = self._branch if is_here else ""
        if not (result and result.is_error):
            branch = next((found[1] for line in lines if (found := _SWITCH.match(line))), branch)
        branch = next(iter(_BRANCH.findall(output)), branch)
        for asked in commit_calls(call, result):
            branch = asked.branch or branch
            until = result.at if result else call.at + _LONGEST_CALL_SECONDS
            is_sure = asked.is_sure and is_here and not is_throwaway(call.text.replace(self._folder, "."))
            made = MadeCommit(
                one_line(asked.subject, 200), self._day(call.at), call.at, until, asked.hash, branch, is_sure
            )
            self._add_commit(replace(made, is_amending=asked.is_amending))
        if "git push" in call.text and (pushed := _PUSHED.search(f"{output} {call.text}")) and not branch:
            branch = pushed[1]
            self._commits = [replace(commit, branch=commit.branch or branch) for commit in self._commits]
        for words, line in zip(ran, lines, strict=True):
            if request := _REQUEST_COMMAND.match(line):
                self._request_command(call, request[1], words, result, branch)
        for repository, number in _IN_API.findall(call.text):
            self._note(call, int(number), repository=repository)
        if is_here:
            self._branch = next(reversed(_BRANCH.findall(output)), branch)

    def _add_commit(self, made: MadeCommit) -> None:
        """Add a commit. It takes the place of one that it amends, or of a try with the same subject."""
        last = self._commits[-1] if self._commits else None
        if last and made.is_amending and made.is_sure and last.branch == made.branch:
            self._commits[-1] = replace(
                made, subject=made.subject or last.subject, at=last.at, is_amending=last.is_amending
            )
        elif last and not last.hash and not last.is_sure and last.subject == made.subject:
            self._commits[-1] = replace(made, at=last.at)
        else:
            self._commits.append(made)

    def _request_command(
        self, call: Event, verb: str, words: list[str], result: Event | None, branch: str
    ) -> None:
        """Note the pull request that a command such as `gh pr view` is about."""
        options = {flag: unquoted(value) for flag, value in pairwise(words) if flag.startswith("-")}
        title, output = options.get("--title") or options.get("-t", ""), result.text if result else ""
        if verb == "create":
            head = options.get("--head") or options.get("-H") or branch
            self._note_opened(call, output, head.rpartition(":")[2], title)
            return
        given = next((unquoted(word) for word in words[words.index(verb) + 1 :][:1] if word[0] != "-"), "")
        repository = options.get("--repo") or options.get("-R", "")
        has_worked = result and not result.is_error and "--auto" not in words and not _REFUSED.search(output)
        if address := _ADDRESS.search(given or output * (verb != "list")):
            repository, number = address.groups()
        elif not (number := given.lstrip("#")).isdecimal():
            return
        repository = repository or next((name for name, n in _ADDRESS.findall(output) if n == number), "")
        is_its_branch = not given or verb == "checkout" or (len(branch) > 6 and branch in output)
        action: RequestAction = _ACTIONS.get(verb, "named") if has_worked else "named"
        self._note(call, int(number), action, branch * is_its_branch, title * (verb == "edit"), repository)

    def _note_opened(self, call: Event, output: str, branch: str, title: str) -> None:
        if addresses := _ADDRESS.findall(output):
            self._note(call, int(addresses[-1][1]), "opened", branch, title, addresses[-1][0])

    def _note_named(self, event: Event, text: str) -> None:
        for repository, number in _ADDRESS.findall(text) or [("", n) for n in _IN_PROSE.findall(text)]:
            self._note(event, int(number), repository=repository)

    def _note(
        self,
        event: Event,
        number: int,
        action: RequestAction = "named",
        branch: str = "",
        title: str = "",
        repository: str = "",
    ) -> None:
        """Keep a use of a pull request, unless the same is known from after the last commit."""
        use = PullRequestUse(
            number,
            self._day(event.at),
            event.at,
            action,
            branch,
            one_line(title, 200) if "$" not in title else "",
            repository.casefold(),
            self._is_here,
        )
        self._requests.setdefault((use.repository, number, action, branch, title, len(self._commits)), use)


def _template(prompt: str, word_count: int) -> str:
    """Return a hash of how a long prompt opens, without the numbers and paths that a program fills in."""
    fixed = [word for word in prompt[:2000].casefold().split() if not re.search(r"\d|\w[/._]\w", word)]
    is_long = len(fixed) >= _LEAST_WORDS and not prompt.startswith(PLAN_APPROVED)
    return fingerprint(*fixed[:word_count]) if is_long else ""
