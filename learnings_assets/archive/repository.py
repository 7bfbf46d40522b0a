"""The archive as a git repository. A failed sync leaves local commits for next time, and no rebase."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from learnings_assets.files import TEMPORARY_SUFFIX, write_atomically
from learnings_assets.git import GitError, ask_git, git

PUSH_TRIES = 3
PATIENCE_SECONDS = 3
# The user's own git settings must not make an unattended commit wait, fail or leave files out.
_UNATTENDED = (
    "commit.gpgsign=false",
    "core.hooksPath=/dev/null",
    "core.excludesFile=/dev/null",
    "core.autocrlf=false",
    "gc.autoDetach=false",
    "maintenance.autoDetach=false",
    "user.name=learnings",
    "user.email=learnings@localhost",
)


class Repository:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def _git(self, *arguments: str, stdin: str = "") -> list[str]:
        settings = [part for setting in _UNATTENDED for part in ("-c", setting)]
        # Named outright, so that git never falls back on a repository that the home lies in.
        return git(self.folder, "--git-dir=.git", "--work-tree=.", *settings, *arguments, stdin=stdin)

    def _ask(self, *arguments: str) -> str | None:
        return next(iter(ask_git(self.folder, "--git-dir=.git", *arguments)), None)

    @property
    def exists(self) -> bool:
        return (self.folder / ".git").exists()

    @property
    def remote(self) -> str | None:
        return self._ask("config", "remote.origin.url")

    @property
    def head(self) -> str | None:
        return self._ask("rev-parse", "--verify", "--quiet", "--short", "HEAD")

    @property
    def _branch(self) -> str:
        return self._git("symbolic-ref", "--short", "HEAD")[0]

    def create(self) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        git(self.folder, "init", "--quiet", "--initial-branch=main", "--template=")

    def recover(self) -> None:
        """Clears what a killed git left. Under the home's lock, only a person's git can be live."""
        inside = self.folder / ".git"
        locks = [*inside.glob("*.lock"), *inside.glob("refs/**/*.lock")]
        if not (locks or self._rebasing.exists()) or not self._is_left_alone():
            return
        for lock in locks:
            lock.unlink(missing_ok=True)
        if self._rebasing.exists():
            self._end_rebase()

    def _is_left_alone(self) -> bool:
        """A git of a run that was killed goes on by itself, so it is given a moment."""
        import psutil

        folder = self.folder.resolve()
        live = [
            process
            for process in psutil.process_iter(["name", "cwd"])
            if process.info["name"] == "git" and Path(process.info["cwd"] or "/").is_relative_to(folder)
        ]
        return not psutil.wait_procs(live, PATIENCE_SECONDS)[1]

    @property
    def _rebasing(self) -> Path:
        """Tells our rebase from a person's, which is theirs to finish."""
        return self.folder / ".git" / "learnings-rebase"

    def _end_rebase(self) -> None:
        if any((self.folder / ".git" / name).exists() for name in ("rebase-merge", "rebase-apply")):
            self._git("rebase", "--abort")
        self._rebasing.unlink()

    def add_housekeeping(self) -> None:
        """Seals are hashes of bytes, so git must not convert line ends."""
        for name, content in (
            (".gitattributes", "* -text\n"),
            (".gitignore", f"*{TEMPORARY_SUFFIX}\n.DS_Store\n"),
        ):
            if not (self.folder / name).exists():
                write_atomically(self.folder / name, content)

    def connect(self, url: str) -> None:
        """Makes `url` the remote. An archive with no history of its own takes the remote's."""
        branches = [line.split("refs/heads/", 1)[1] for line in self._git("ls-remote", "--heads", "--", url)]
        branch = self._branch if self._branch in branches or not branches else branches[0]
        if branches and self.head:
            self._git("fetch", "--quiet", "--", url, branch)
            if not self._ask("merge-base", "HEAD", "FETCH_HEAD"):
                raise GitError(
                    "it holds another archive than this home does; join it from a new LEARNINGS_HOME"
                )
        self._git("remote", "set-url" if self.remote else "add", "--", "origin", url)
        if branches and not self.head:
            self._git("fetch", "--quiet", "origin")
            self._git("checkout", "--quiet", "-B", branch, f"origin/{branch}")

    def commit(self, withheld: Iterable[str]) -> str | None:
        """Commits every change but those to `withheld`. Returns the commit, if there was one to make."""
        paths = "".join([".\0", *(f":(exclude,literal){path}\0" for path in withheld)])
        self._git("add", "--all", "--pathspec-from-file=-", "--pathspec-file-nul", stdin=paths)
        changed = self._git("diff", "--cached", "--name-only")
        if not changed:
            return None
        folders = Counter(
            path.strip('"').partition("/")[0] if "/" in path else "settings" for path in changed
        )
        message = "Update " + ", ".join(f"{folder} ({count})" for folder, count in folders.most_common())
        self._git("commit", "--quiet", "--file=-", stdin=message)
        return self.head

    def pull(self) -> None:
        if not self.remote:
            return
        self._git("fetch", "--quiet", "origin")
        if self._ask("rev-parse", "--verify", "--quiet", f"origin/{self._branch}"):
            self._rebasing.touch()
            try:
                self._git("rebase", "--quiet", "--autostash", f"origin/{self._branch}")
            finally:
                self._end_rebase()

    def push(self) -> None:
        for tries_left in reversed(range(PUSH_TRIES if self.remote and self.head else 0)):
            try:
                self._git("push", "--quiet", "origin", self._branch)
                return
            except GitError:
                if not tries_left:
                    raise
                self.pull()
