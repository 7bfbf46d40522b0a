"""Finds and mends damage to git's own files. The archive's files are never changed for it."""

import hashlib
import os
import re
import shutil
import tempfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path

from learnings_assets.archive.git_commands import ArchiveGit
from learnings_assets.domain.errors import LearningsError
from learnings_assets.files import LastCheck, keep_copy, kept_copy, to_text, write_atomically
from learnings_assets.git import GitError

COMMITS_TRIED = 20
_HASH = rb"(?:[0-9a-f]{64}|[0-9a-f]{40})"
_REF = re.compile(rb"ref: refs/\S+\n|%b\n?" % _HASH)
_PACKED_REFS = re.compile(rb"(?:(?:#[^\0\n]*|%b [^\0\n]+|\^%b)\n)*" % (_HASH, _HASH))
_LOOSE = re.compile(r"/[0-9a-f]{2}/[0-9a-f]{38,62}$")
_SUMMED = (".pack", ".idx", ".rev", ".bitmap", ".graph", "commit-graph", "multi-pack-index")


class GitDamage:
    def __init__(self, git: ArchiveGit) -> None:
        self._git, self._inside = git, git.folder / ".git"
        self._checked = LastCheck(self._inside / "learnings-checked")

    def find(self) -> list[Path]:
        """The files of git's that are damaged."""
        inside = self._inside
        if not inside.is_dir():
            return []
        refs = [inside / "HEAD", *(ref for ref in inside.glob("refs/*/**/*") if ref.suffix != ".lock")]
        checks: list[tuple[Path, Callable[[bytes], object]]] = [
            *((ref, _REF.fullmatch) for ref in refs),
            (inside / "packed-refs", _PACKED_REFS.fullmatch),
            (inside / "config", lambda content: content and b"\0" not in content),
            (inside / "index", self._is_index),
        ]
        found = [file for file, is_whole in checks if file.is_file() and not is_whole(file.read_bytes())]
        if inside / "config" not in found and kept_copy(inside / "config"):
            found.append(inside / "config")
        return [*found, *self._damaged_objects()]

    def _is_index(self, content: bytes) -> bool:
        """A person's git may leave the checksum out."""
        return _has_checksum(content) or (content.endswith(bytes(20)) and self._git.succeeds("ls-files"))

    def _damaged_objects(self) -> Iterator[Path]:
        for folder, _, names in os.walk(self._inside / "objects"):
            for path in (f"{folder}/{name}" for name in names):
                try:
                    if self._checked.covers(os.stat(path)):  # noqa: PTH116 - there are thousands
                        continue
                    if _LOOSE.search(path):
                        is_whole = _inflates(Path(path).read_bytes())
                    else:
                        is_whole = not path.endswith(_SUMMED) or _has_checksum(Path(path).read_bytes())
                except FileNotFoundError:  # a person's git has packed it
                    continue
                if not is_whole:
                    yield Path(path)

    def mend(self, aside: Path) -> str | None:
        """Mends what is damaged, and returns what to tell of it. If commits are lost, `aside` gets a copy."""
        if not self._inside.is_dir():
            return None
        damaged, told = self.find(), None
        if damaged or not self._has_history():
            self._checked.forget()  # so that the next run finishes this, if we are killed
            shutil.copytree(self._inside, aside / ".git", dirs_exist_ok=True)
            names = ", ".join(str(file.relative_to(self._inside)) for file in damaged[:3]) or "its history"
            told = f"{self._inside} was damaged ({names}{', …' * (len(damaged) > 3)}), and was mended."
            has_lost_config = self._inside / "config" in damaged and not kept_copy(self._inside / "config")
            self._replace(damaged)
            try:
                is_all_there = self._restore_branch()
            except LearningsError:
                if not any(file.suffix == ".pack" for file in damaged):  # of which a part may be saved
                    shutil.rmtree(aside)
                raise
            if is_all_there:
                shutil.rmtree(aside)
            else:
                told += f" Commits were lost, but no current file. The damaged history is in {aside}."
            if has_lost_config:
                told += " If it had a remote, give that again with `learnings init --remote`."
        keep_copy(self._inside / "config")
        self._checked.renew()
        return told

    def _has_history(self) -> bool:
        """Whether the branch is there, if it ever was. With no earlier check to go by, all of it is read."""
        if not self._git.ask("rev-parse", "--verify", "--quiet", "HEAD^{tree}"):
            branch = self._git.ask("symbolic-ref", "--short", "HEAD")
            return bool(branch and not self._logged_commits(branch))
        return self._checked.is_known or self._is_whole("HEAD")

    def _is_whole(self, commit: str) -> bool:
        return self._git.succeeds("rev-list", "--objects", "--quiet", commit, "--")

    def _logged_commits(self, branch: str) -> list[str]:
        """The commits that the branch has been at, the latest first."""
        log = self._inside / "logs/refs/heads" / branch
        found = re.findall(rb"(?m)^%b (%b) " % (_HASH, _HASH), log.read_bytes()) if log.exists() else []
        return [commit.decode() for commit in reversed(found)]

    def _replace(self, damaged: list[Path]) -> None:
        """Deletes the files, and writes those again without which git does not run."""
        for file in damaged:
            if file == self._inside / "config":
                write_atomically(file, kept_copy(file) or "[core]\n\trepositoryformatversion = 0\n")
            elif file == self._inside / "HEAD":
                logs = self._inside / "logs/refs/heads"
                last = max(filter(Path.is_file, logs.rglob("*")), key=os.path.getmtime, default=logs / "main")
                write_atomically(file, f"ref: refs/heads/{to_text(last.relative_to(logs))}\n")
            else:
                file.unlink()
        for pack in self._inside.glob("objects/pack/*.pack"):
            if not pack.with_suffix(".idx").exists():
                self._git.succeeds("index-pack", f".git/objects/pack/{pack.name}")

    def _restore_branch(self) -> bool:
        """Puts the branch at its latest whole commit, and returns whether that is the latest of all."""
        git = self._git
        git("rev-parse", "--git-dir")  # if git cannot run at all, that is no reason to give commits up
        if not (branch := git.ask("symbolic-ref", "--short", "HEAD")):  # in a rebase
            if self._is_whole("HEAD"):
                git("read-tree", "HEAD")
                return True
            raise LearningsError(f"{git.folder} is damaged, and on no branch. Check out its branch there.")
        tip = git.ask("rev-parse", "--verify", "--quiet", "HEAD")
        commits = list(dict.fromkeys(filter(None, [tip, *self._logged_commits(branch)])))[:COMMITS_TRIED]
        if not commits or not self._is_whole(commits[0]):
            self._recover_objects()
        whole = next(filter(self._is_whole, [*commits, f"refs/remotes/origin/{branch}"]), None)
        for ref in git("for-each-ref", "--format=%(refname)"):
            if not self._is_whole(ref):
                git("update-ref", "--no-deref", "-d", ref)
        if whole:
            git("update-ref", f"refs/heads/{branch}", whole)
        else:
            (self._inside / "logs/refs/heads" / branch).unlink(missing_ok=True)
        (self._inside / "index").unlink(missing_ok=True)
        git("read-tree", whole or "--empty")
        git("reflog", "expire", "--stale-fix", "--all")  # or `git gc` would fail for good
        if commits and whole == commits[0]:
            return True
        missing = git.output("ls-files", "--deleted", "-z").decode(errors="replace")
        git("checkout-index", "--stdin", "-z", stdin=missing)  # or the next commit would delete them
        return False

    def _recover_objects(self) -> None:
        """Makes lost objects again from the archive's files, and fetches the remote's."""
        git = self._git
        tracked = git.output("ls-files", "-z") if git.succeeds("ls-files") else b""
        (self._inside / "index").unlink(missing_ok=True)
        # Only what was committed: a file that is withheld may hold a secret.
        git("update-index", "--add", "--remove", "-z", "--stdin", stdin=tracked.decode(errors="replace"))
        git("write-tree")
        if not (url := git.ask("config", "remote.origin.url")):
            return
        with tempfile.TemporaryDirectory(dir=self._inside) as clone:
            try:
                git("clone", "--quiet", "--bare", "--no-local", "--", url, to_text(clone))
            except GitError as error:
                raise LearningsError(
                    f"{self._inside} is damaged, and the remote that can mend it cannot be reached "
                    f"({error}). Run again when it can."
                ) from None
            for file in Path(clone).glob("objects/pack/*"):
                file.replace(self._inside / "objects/pack" / file.name)


def _inflates(content: bytes) -> bool:
    inflater = zlib.decompressobj()
    try:
        inflater.decompress(content)
    except zlib.error:
        return False
    return inflater.eof and not inflater.unused_data


def _has_checksum(content: bytes) -> bool:
    """Whether the file ends with the hash of the rest, as git's indexes and packs do."""
    return any(
        hashlib.new(name, memoryview(content)[:-size]).digest() == content[-size:]
        for name, size in (("sha1", 20), ("sha256", 32))
    )
