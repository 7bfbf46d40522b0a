"""A real git repository for a made-up project, whose commits are dated as the story has them."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path

from learnings_assets.git import git_output

MAIN = "main"


class Checkout:
    """A file's content is a comment for each commit that touched it. There is no remote."""

    def __init__(self, root: Path, at: datetime) -> None:
        self.root = root
        self._unmerged: dict[str, set[str]] = {}  # the paths that each branch has changed
        self._contents: dict[str, str] = defaultdict(str)
        root.mkdir(parents=True)
        self._git("init", "--quiet", "--template=", f"--initial-branch={MAIN}")
        self._write(MAIN, "", "Start the project", ["README.md"], at)

    def commit(self, branch: str, message: str, paths: Iterable[str], at: datetime) -> str:
        """Commit a change to each path, and return the hash. A new branch starts from main."""
        parent = branch if branch in self._unmerged else MAIN
        self._unmerged.setdefault(branch, set()).update(paths := list(paths))
        subject = message.partition("\n")[0]
        for path in paths:
            self._contents[path] += f"{'//' if path.endswith(('.go', '.ts', '.tsx')) else '#'} {subject}\n"
        return self._write(branch, parent, message, paths, at)

    def squash(self, branch: str, message: str, at: datetime) -> None:
        """Merge a branch as one commit, and delete it."""
        self._write(MAIN, MAIN, message, sorted(self._unmerged.pop(branch)), at)
        self._git("update-ref", "-d", f"refs/heads/{branch}")

    def tag(self, name: str) -> None:
        self._git("tag", name, MAIN)

    def check_out(self) -> None:
        self._git("reset", "--quiet", "--hard")

    def _write(self, branch: str, parent: str, message: str, paths: Iterable[str], at: datetime) -> str:
        def data(text: str) -> str:
            return f"data {len(text.encode())}\n{text}"

        commands = [
            f"commit refs/heads/{branch}\nmark :1",
            f"committer Demo <demo@example.com> {int(at.timestamp())} +0000",
            data(message),
            *[f"from refs/heads/{parent}^0"] * bool(parent),
            *(f"M 644 inline {path}\n{data(self._contents[path])}" for path in paths),
            "\nget-mark :1\n",
        ]
        return self._git("fast-import", "--quiet", stdin="\n".join(commands))

    def _git(self, *arguments: str, stdin: str = "") -> str:
        return git_output(self.root, *arguments, stdin=stdin, is_isolated=True).decode().strip()
