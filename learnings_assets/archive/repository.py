"""Commits, pulls and pushes the archive. A failed sync keeps its commits and leaves no rebase open."""

import random
import shlex
import shutil
import time
import uuid
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from learnings_assets.archive.conflicts import Winner, merged_settings, winner
from learnings_assets.archive.git_commands import ArchiveGit
from learnings_assets.archive.git_damage import GitDamage
from learnings_assets.domain.errors import LearningsError, StopError
from learnings_assets.files import TEMPORARY_SUFFIX, keep_copy, to_path, write_atomically
from learnings_assets.git import GitError, RemoteError
from learnings_assets.settings import SHARED_FILE, require_known_format

PURGED = "Purge the history"  # the subject of the commit that replaces all others
PUSH_TRIES = 3
PATIENCE_SECONDS = 3
_JITTER_SECONDS = 0.2
_PRUNE = "git stash clear && git reflog expire --expire=now --all && git gc --prune=now"
_SETTINGS = Path(SHARED_FILE).name
_README = """# What coding agents learned

`learnings` writes this archive from transcripts, and quotes them. Keep it private.

| Folder | Holds | Yours to edit |
|---|---|---|
| [rollups](rollups) | Each year, month, week and day in review. Start here | No |
| [sessions](sessions) | A summary of each session and day, by project | Yes |
| [patterns](patterns) | What recurs | Yes |
| [tickets](tickets) | Tickets of projects that have no tracker of their own | Yes |
| ledger, machines | What was decided, filed and spent, and how far each machine has come | No |
"""
_MERGE_COPY_PREFIX = ".merge_file_"  # how git names them


class Repository:
    """The archive's git repository."""

    def __init__(self, folder: Path) -> None:
        self.folder, self._git = folder, ArchiveGit(folder)
        self._refusal: StopError | None = None

    @property
    def exists(self) -> bool:
        """Whether `git init` has finished. It makes the objects' folder last, and can be run again."""
        return (self.folder / ".git" / "objects").is_dir() or (self.folder / ".git").is_file()

    @property
    def remote(self) -> str | None:
        return self._git.ask("config", "remote.origin.url")

    @property
    def head(self) -> str | None:
        return self._git.ask("rev-parse", "--verify", "--quiet", "--short", "HEAD")

    @property
    def root(self) -> str | None:
        """Its first commit, which tells one archive from another."""
        return self._git.ask("rev-list", "--max-parents=0", "HEAD")

    @property
    def _branch(self) -> str:
        return self._git("symbolic-ref", "--short", "HEAD")[0]

    def require_known_format(self) -> None:
        """Refuses an archive of a newer format, which a pull may bring after the settings are read."""
        if self._refusal:
            raise self._refusal
        if (file := self.folder / _SETTINGS).is_file():
            require_known_format(file.read_bytes(), str(file))

    def _require_known_format_at(self, revision: str) -> None:
        """Refuses a remote revision of a newer format, before our commits are rebased onto it and pushed."""
        try:
            require_known_format(self.content_at(revision, _SETTINGS) or b"", "The remote")
        except StopError as error:
            self._refusal = error
            raise

    def create(self) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        self._git("init", "--quiet", "--initial-branch=main", "--template=")

    def recover(self, aside: Path) -> str | None:
        """Clears what a killed git left, and mends git's files as `GitDamage.mend` does.

        Under the home's lock, only a person's git can be live.
        """
        inside = self.folder / ".git"
        locks = [*inside.glob("*.lock"), *inside.glob("refs/**/*.lock"), *inside.glob("reftable/*.lock")]
        told = None
        if not (locks or self._rebase_marker.exists()) or self._has_no_live_git():
            for lock in locks:
                lock.unlink(missing_ok=True)
            told = GitDamage(self._git).mend(aside)
            if self._rebase_marker.exists():
                self._end_rebase()
        self.require_settled()
        return told

    def damaged_files(self) -> list[Path]:
        """Those of git's own files that `recover` will mend."""
        return GitDamage(self._git).find()

    def content_at(self, revision: str, path: str) -> bytes | None:
        with suppress(GitError):
            return self._git.output("cat-file", "blob", f"{revision}:{path}")
        return None

    def changed_files(self) -> Iterator[tuple[str, bytes]]:
        """Each committed file that has been changed or deleted since, with its committed content."""
        if not self.head:
            return
        listed = self._git.output(
            "diff", "--raw", "-z", "--no-abbrev", "--no-renames", "--diff-filter=MD", "HEAD", "--"
        )
        fields = listed.decode(errors="replace").split("\0")
        blobs = self._git.blobs([change.split()[2] for change in fields[:-1:2]])
        yield from ((path, blob) for path, blob in zip(fields[1::2], blobs, strict=True) if blob)

    def require_settled(self) -> None:
        """Refuses to work during a person's merge or rebase, or on no branch.

        Their conflict markers must not be pushed, and their `--abort` would discard what we write.
        """
        is_detached = not self._git.ask("symbolic-ref", "HEAD") and self.head
        if is_detached or self._git.ask("ls-files", "--unmerged"):
            raise LearningsError(
                f"{self.folder} is in the middle of a merge or rebase, or on no branch. "
                "Finish or abort that: `git status` there says how."
            )

    @property
    def is_ours_to_mend(self) -> bool:
        """Whether a rebase of ours was interrupted, which `recover` will end."""
        return self._rebase_marker.exists()

    def _has_no_live_git(self) -> bool:
        """Whether no git runs in the archive. It waits briefly for one that outlived a killed run."""
        import psutil

        folder = self.folder.resolve()
        live = [
            process
            for process in psutil.process_iter(["name", "cwd"])
            if process.info["name"] == "git" and Path(process.info["cwd"] or "/").is_relative_to(folder)
        ]
        return not psutil.wait_procs(live, PATIENCE_SECONDS)[1]

    @property
    def _rebase_marker(self) -> Path:
        """The file that exists during our rebase, to tell it from a person's. It holds the branch's name."""
        return self.folder / ".git" / "learnings-rebase"

    def _end_rebase(self) -> None:
        """Ends our rebase, and undoes it if it is unfinished.

        `rebase --abort` fails for good on half-written state, or on files that a checkout left behind.
        """
        if (state := self.folder / ".git" / "rebase-merge").exists():
            branch = self._rebase_marker.read_text("utf-8")
            self._git("read-tree", f"origin/{branch}")  # so that such files count as tracked, and go
            self._git("checkout", "--quiet", "--force", branch, "--")
            with suppress(FileNotFoundError, GitError):
                self._git("stash", "store", (state / "autostash").read_text().strip())
                self._git("stash", "pop")
            shutil.rmtree(state)
        if self._resolve_conflicts(
            lambda *_: "local"
        ):  # a file that is withheld from commits, and was stashed
            self._git("reset", "--quiet")
            self._git("stash", "drop", "--quiet")
        self._rebase_marker.unlink()

    def add_housekeeping(self) -> None:
        """Adds the README and git's files, if missing. Line ends are not converted: seals hash bytes."""
        for name, content in (
            ("README.md", _README),
            (".gitattributes", "* -text\n"),
            (".gitignore", f"*{TEMPORARY_SUFFIX}\n{_MERGE_COPY_PREFIX}*\n.DS_Store\n"),
        ):
            if not (self.folder / name).exists():
                write_atomically(self.folder / name, content)

    def connect(self, url: str) -> bool:
        """Makes `url` the remote, unless it holds another archive. With no files, we take the remote's."""
        branches = [line.split("refs/heads/", 1)[1] for line in self._git("ls-remote", "--heads", "--", url)]
        branch = self._branch if self._branch in branches or not branches else branches[0]
        is_blank = not self.head and [file.name for file in self.folder.iterdir()] == [".git"]
        if branches:
            self._git("fetch", "--quiet", "--", url, branch)
            self._require_known_format_at("FETCH_HEAD")
            if {_SETTINGS, "sessions"} & set(self._git("ls-tree", "--name-only", "FETCH_HEAD")):
                if not is_blank and not self._git.ask("merge-base", "HEAD", "FETCH_HEAD"):
                    return False
            elif self._git("ls-tree", "-d", "FETCH_HEAD"):  # a README or a licence is no obstacle
                raise GitError("it holds something other than an archive. Give an empty repository.")
        self._git("remote", "set-url" if self.remote else "add", "--", "origin", url)
        keep_copy(self.folder / ".git" / "config")
        if branches and is_blank:
            self._git("fetch", "--quiet", "origin")
            self._git("checkout", "--quiet", "-B", branch, f"origin/{branch}")
        elif branch != self._branch:
            self._git("branch", "--move", branch)
        return True

    def commit(self, withheld: Iterable[str]) -> str | None:
        """Commits every change but those to `withheld`. Returns the commit, if there was one to make."""
        withheld, listed = list(withheld), ("--pathspec-from-file=-", "--pathspec-file-nul")
        paths = "".join([".\0", *(f":(exclude,literal){path}\0" for path in withheld)])
        self._git("add", "--all", *listed, stdin=paths)
        if withheld:  # a git whose run was killed before it had sent the paths has staged everything
            self._git("reset", "--quiet", *listed, stdin="".join(f":(literal){path}\0" for path in withheld))
        changed = self._git("diff", "--cached", "--name-only")
        if not changed:
            return None
        folders = Counter(
            path.strip('"').partition("/")[0] if "/" in path else "settings" for path in changed
        )
        message = "Update " + ", ".join(f"{folder} ({count})" for folder, count in folders.most_common())
        if not self.head:  # or two machines of one name, set up in one second, would have the same `root`
            message += f"\n\nArchive: {uuid.uuid4()}"
        self._git("commit", "--quiet", "--file=-", stdin=message)
        return self.head

    @property
    def is_clean(self) -> bool:
        return not self._git("--no-optional-locks", "status", "--porcelain")

    @property
    def unpushed_count(self) -> int:
        return int(self._git.ask("rev-list", "--count", "HEAD", "--not", "--remotes=origin") or 0)

    @property
    def commands_to_purge(self) -> list[str]:
        """Commands for a person to run, which replace the history with one commit of the current files."""
        author = "-c user.name=learnings -c user.email=learnings@localhost"
        return [
            f"cd {shlex.quote(str(self.folder))}",
            f"git reset --soft $(git {author} commit-tree -m '{PURGED}' 'HEAD^{{tree}}')",
            *[f"git push --force origin {self._branch}"] * bool(self.remote),
            _PRUNE,
        ]

    @property
    def commands_after_purge(self) -> list[str]:
        """Commands for a person to run in each other machine's archive, after a purge."""
        return [f"git fetch origin && git reset --hard origin/{self._branch}", _PRUNE]

    def reach(self) -> None:
        """Raises `GitError` if the remote cannot be reached."""
        self._git("ls-remote", "--heads", "origin")

    def pull(self, is_host: bool) -> bool:
        """Rebases our commits onto the remote's, and returns whether it had anything new."""
        self._git("fetch", "--quiet", "origin")
        upstream = f"origin/{self._branch}"
        if not int(self._git.ask("rev-list", "--count", f"HEAD..{upstream}") or 0):
            return False
        if self._git.ask("log", "--max-parents=0", "--format=%s", f"HEAD..{upstream}") == PURGED:
            # A rebase would replay the purged commits, and the next push would publish them again.
            raise GitError(
                f"its history was purged. In {self.folder}, run: {'; '.join(self.commands_after_purge)}"
            )
        self._require_known_format_at(upstream)
        write_atomically(self._rebase_marker, self._branch)
        try:
            step = ["--merge", "--autostash", "--no-fork-point", upstream]
            while not self._run_rebase_step(step, is_host):
                step = ["--continue"] if self._git("diff", "--cached", "--name-only") else ["--skip"]
        finally:
            self._end_rebase()
        return True

    def _run_rebase_step(self, step: list[str], is_host: bool) -> bool:
        """Runs `git rebase`. Returns False if it stopped at conflicts, which have then been resolved."""
        try:
            self._git("rebase", *step)
        except GitError:
            if not self._resolve_conflicts(
                lambda path, local, remote, is_new: winner(path, local, remote, is_new, is_host)
            ):
                raise
            return False
        return True

    def _resolve_conflicts(self, choose: Callable[[str, bytes, bytes, bool], Winner]) -> bool:
        """Resolves each conflict as `choose` says, and returns whether there were any.

        An edit beats a deletion. In a rebase, git's "ours" is the remote.
        """
        listed = "\n".join(self._git("checkout-index", "--all", "--stage=all", "-z")).split("\0")
        conflicts = {
            path: names.split() for names, _, path in (entry.partition("\t") for entry in listed if entry)
        }
        for path, names in conflicts.items():
            base, remote, local = (None if name == "." else self.folder / name for name in names)
            kept = remote or local
            if remote and local:
                sides = local.read_bytes(), remote.read_bytes()
                chosen = choose(path, *sides, not base)
                if base and path == _SETTINGS and (merged := merged_settings(base.read_bytes(), *sides)):
                    remote.write_bytes(merged)
                elif base:
                    side = {"local": "--theirs", "remote": "--ours", "both": "--union"}[chosen]
                    self._git("merge-file", side, remote.name, base.name, local.name)
                elif chosen != "remote":
                    remote.write_bytes(remote.read_bytes() * (chosen == "both") + local.read_bytes())
            if kept:
                write_atomically(self.folder / to_path(path), kept.read_bytes())
            self._git("update-index", "--add", "--remove", "--", path)
        for copy in self.folder.glob(f"{_MERGE_COPY_PREFIX}*"):
            copy.unlink()
        return bool(conflicts)

    def push(self, is_host: bool, after_pull: Callable[[], object]) -> None:
        """Pushes. If the remote refuses, it pulls, calls `after_pull` and tries again."""
        for tries_left in reversed(range(PUSH_TRIES if self.remote and self.head else 0)):
            try:
                self._git("push", "--quiet", "origin", self._branch)
                return
            except GitError as error:
                if not tries_left:
                    raise RemoteError(str(error)) from None
                time.sleep(random.uniform(0, _JITTER_SECONDS))  # or machines that collide would do so again
                self.pull(is_host)
                after_pull()
