"""A real history as it stood at some moment: its transcripts so far, and its checkout."""

import json
import os
import re
import subprocess
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

_TIMESTAMP = re.compile(rb'"timestamp": ?"(\d{4}-[^"]{10,40})"')
_FOLDER = re.compile(rb'"cwd": ?("[^"]+")')
_REMOTE = re.compile(rb'"repository_url": ?("[^"]+")')


@dataclass
class _Transcript:
    file: Path
    moments: list[float]  # of each line, never going back
    offsets: list[int]  # after each line
    written: int = 0  # lines


class PastTranscripts:
    """Copies transcripts line by line, as their agent wrote them.

    The commonest folder becomes `checkout`, and so do those of the same name, which were its worktrees.
    """

    def __init__(self, originals: Path, copies: Path, checkout: Path, since: datetime | None) -> None:
        self._originals, self._copies, self._checkout = originals, copies, os.fsencode(checkout)
        self._transcripts: list[_Transcript] = []
        folders, remotes = Counter[str](), Counter[str]()
        for file in sorted(originals.rglob("*.jsonl")):
            content = file.read_bytes()
            for counter, pattern in ((folders, _FOLDER), (remotes, _REMOTE)):
                counter.update([json.loads(found[1])] if (found := pattern.search(content)) else [])
            transcript = _indexed(file, content)
            if transcript.moments and (not since or transcript.moments[0] >= since.timestamp()):
                self._transcripts.append(transcript)
        name = Path(folders.most_common(1)[0][0]).name
        alike = sorted((folder for folder in folders if Path(folder).name == name), key=len, reverse=True)
        self._folders = re.compile(b"|".join(re.escape(folder.encode()) for folder in alike))
        self.remote = remotes.most_common(1)[0][0] if remotes else ""

    @property
    def moments(self) -> set[float]:
        return {moment for transcript in self._transcripts for moment in transcript.moments}

    @property
    def starts(self) -> set[float]:
        return {transcript.moments[0] for transcript in self._transcripts}

    def advance(self, now: datetime) -> None:
        """Append the lines that had been written by `now`."""
        for transcript in self._transcripts:
            done, due = transcript.written, sum(moment <= now.timestamp() for moment in transcript.moments)
            if due == done:
                continue
            lines = transcript.file.read_bytes()[
                transcript.offsets[done - 1] if done else 0 : transcript.offsets[due - 1]
            ]
            copy = self._copies / transcript.file.relative_to(self._originals)
            copy.parent.mkdir(parents=True, exist_ok=True)
            with copy.open("ab") as file:
                file.write(self._folders.sub(lambda _: self._checkout, lines))
            os.utime(copy, (transcript.moments[due - 1],) * 2)
            transcript.written = due


def _indexed(file: Path, content: bytes) -> _Transcript:
    if not (first := _TIMESTAMP.search(content)):
        return _Transcript(file, [], [])
    moments, offsets = [datetime.fromisoformat(first[1].decode()).timestamp()], [0]
    for line in content.splitlines(keepends=True):
        found = _TIMESTAMP.search(line)
        moments.append(
            max(moments[-1], datetime.fromisoformat(found[1].decode()).timestamp() if found else 0)
        )
        offsets.append(offsets[-1] + len(line))
    return _Transcript(file, moments[1:], offsets[1:])


class PastCheckout:
    """A clone that is fetched every night. It has the default branch and its tags, and no other branch."""

    def __init__(self, repository: Path, folder: Path, remote: str, branch: str) -> None:
        self.folder, self._repository, self._branch = folder, repository, branch
        folder.mkdir(parents=True)
        _git(folder, "init", "-q", f"--initial-branch={branch}")
        objects = _git(repository, "rev-parse", "--path-format=absolute", "--git-path", "objects")[0]
        (folder / ".git/objects/info/alternates").write_text(f"{objects}\n")
        _git(folder, "remote", "add", "origin", remote or f"https://example.org/owner/{folder.name}")
        _git(folder, "symbolic-ref", "refs/remotes/origin/HEAD", f"refs/remotes/origin/{branch}")

    @contextmanager
    def on_branch(self, name: str) -> Iterator[None]:
        """Let hooks find a session's branch checked out, of which only the name is known."""
        (self.folder / ".git/HEAD").write_text(f"ref: refs/heads/{name or self._branch}\n", "utf-8")
        yield
        (self.folder / ".git/HEAD").write_text(f"ref: refs/heads/{self._branch}\n", "utf-8")

    def advance(self, now: datetime) -> None:
        """Move the branch and the tags to where they were at `now`."""
        tips = _git(self._repository, "rev-list", "-1", "--first-parent", f"--until={now}", self._branch)
        for tip in tips:
            listing = [
                "for-each-ref",
                f"--merged={tip}",
                "--format=%(creatordate:unix) %(refname) %(objectname)",
            ]
            tags = [line.split(" ", 1) for line in _git(self._repository, *listing, "refs/tags")]
            refs = [f"refs/{place}/{self._branch} {tip}" for place in ("heads", "remotes/origin")]
            refs += [ref for at, ref in tags if int(at) <= now.timestamp()]
            _git(self.folder, "update-ref", "--stdin", stdin="".join(f"update {ref}\n" for ref in refs))
        (fetched := self.folder / ".git/FETCH_HEAD").write_text("".join(tips))
        os.utime(fetched, (now.timestamp(),) * 2)


def _git(folder: Path, *arguments: str, stdin: str = "") -> list[str]:
    command = ["git", "-C", str(folder), "-c", "core.logAllRefUpdates=false", *arguments]
    return subprocess.run(
        command, input=stdin, capture_output=True, text=True, check=True
    ).stdout.splitlines()
