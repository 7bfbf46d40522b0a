"""A real repository whose clock the test controls, and sessions that work in it."""

import os
import subprocess
from datetime import timedelta

import pytest

from tests.world import at


class Repo:
    def __init__(self, world, root):
        self.world, self.root, self.now = world, root, at("03-01")
        root.mkdir(parents=True)
        self.git("init", "-q", "--initial-branch=main")
        self.commit("Start", "README.md")

    def git(self, *arguments, when=None):
        self.now = at(when) if when else self.now
        dates = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), self.now.isoformat())
        command = ["git", "-C", self.root, "-c", "user.name=t", "-c", "user.email=t@localhost", *arguments]
        done = subprocess.run(command, check=True, capture_output=True, text=True, env=os.environ | dates)
        return done.stdout.strip()

    @property
    def head(self):
        return self.git("rev-parse", "HEAD")

    def write(self, path, line):
        (file := self.root / path).parent.mkdir(exist_ok=True)
        with file.open("a") as opened:
            opened.write(f"{line}\n")

    def commit(self, message, path, when=None, line=None):
        """A person's commit."""
        self.write(path, line or f"a line that was written for {message[:30]}")
        self.git("add", path)
        self.git("commit", "-qm", message, when=when)
        return self.head

    def session(self, name, when, branch="main"):
        self.git("checkout", "-q", *([branch] if self.git("branch", "--list", branch) else ["-b", branch]))
        return self.world.script(name, when, self.root, branch=branch).prompt(f"Work on {name}")

    def edit(self, script, path, line):
        self.write(path, line)
        edit = {"file_path": f"{self.root}/{path}", "old_string": "", "new_string": line}
        return script.tool("Edit", edit, "Updated.")

    def agent_commit(self, script, message, path, *options):
        """An edit and its commit, in the repository and in the transcript."""
        self.edit(script, path, f"a line that was written for {message[:30]}")
        self.now = script.at + timedelta(seconds=1)
        self.git("add", path)
        printed = self.git("commit", *options, "-m", message)
        script.shell(f'git add -A && git commit {" ".join(options)} -m "{message}"', printed)
        return self.head

    def open_request(self, script, number, title):
        script.shell(f'gh pr create --title "{title}"', f"https://github.com/me/app/pull/{number}")

    def squash(self, branch, message, when):
        self.git("checkout", "-q", "main")
        self.git("merge", "-q", "--squash", branch)
        self.git("commit", "-qm", message, when=when)
        self.git("branch", "-qD", branch)
        return self.head

    def merge(self, branch, number, title, when):
        self.git("checkout", "-q", "main")
        message = f"Merge pull request #{number} from me/{branch}\n\n{title}"
        self.git("merge", "-q", "--no-ff", "-m", message, branch, when=when)
        return self.head

    def request(self, name, when, number, title, path="cart.py"):
        """A whole session that commits on a branch of its name, and opens a pull request."""
        script = self.session(name, when, branch=name)
        made = self.agent_commit(script, title, path)
        self.open_request(script, number, title)
        script.reply("It is ready.").save()
        self.git("checkout", "-q", "main")
        return made


@pytest.fixture
def repo(world):
    return Repo(world, world.folder / "code" / "app")
