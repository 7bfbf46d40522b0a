"""A seeded history with the shape of real ones: dialogue is a few percent of the bytes."""

import random
from datetime import datetime, timedelta
from pathlib import Path

from learnings_assets.demo.script import ClaudeScript, marked_summary

PROJECTS = 12
_NOUNS = (
    "invoice basket upload token queue index cache report schema session webhook export parser locale avatar "
    "refund ledger search banner cursor socket worker digest calendar coupon tenant quota replica thumbnail"
).split()
_VERBS = "add drop rename validate retry cache paginate sort encrypt log split merge".split()
_FAULTS = (
    "ModuleNotFoundError: No module named '{}'",
    "KeyError: '{}_id'",
    "Error: connect ECONNREFUSED {}:5432",
)


class Writer:
    def __init__(self, folder: Path, seed: int = 1) -> None:
        self.folder, self.random = folder, random.Random(seed)
        self.code = [
            f"    {self.name()} = {self.pick(_VERBS)}_{self.name()}({self.name()}, limit={number})"
            for number in range(2000)
        ]

    def pick(self, words):
        return self.random.choice(words)

    def name(self) -> str:
        return f"{self.pick(_NOUNS)}_{self.pick(_NOUNS)}"

    def task(self) -> str:
        return (
            f"{self.pick(_VERBS).capitalize()} the {self.name()} of each {self.pick(_NOUNS)} in {self.name()}"
        )

    def listing(self, mean_lines: int) -> str:
        start = self.random.randrange(1000)
        return "\n".join(self.code[start : start + 1 + int(self.random.expovariate(1 / mean_lines))])

    def has(self, sessions_of_88: int) -> bool:
        return self.random.random() < sessions_of_88 / 88

    def session(self, name: str, at: datetime, mean_calls: int) -> int:
        """Each signal is as frequent as in real sessions. Returns its size."""
        project = min(self.random.randrange(PROJECTS), self.random.randrange(PROJECTS + 6))
        script = ClaudeScript(self.folder, name, f"/code/project{project}", at).prompt(self.task())
        for number in range(int(self.random.expovariate(1 / mean_calls))):
            self.step(script, number)
        if self.has(61):
            script.tool(
                "Edit", {"file_path": "a.py"}, "<tool_use_error>File has not been read yet", is_error=True
            )
        if self.has(27):
            command, fault = f"pytest tests/test_{self.name()}.py", self.pick(_FAULTS).format(self.name())
            script.shell(command, f"{self.listing(10)}\n{fault}", 1).edit(f"src/{self.name()}.py")
            script.shell(command, "12 passed in 0.41s")
        if self.has(22):
            script.todos({self.task(): "completed", self.task(): "pending" if self.has(30) else "completed"})
        if self.has(13):
            script.ask(
                f"Should we {self.task().lower()}?", ["Yes, now", "Only for new ones"], "Only for new ones"
            )
        if self.has(46):
            script.commit(self.task())
        if self.has(4):
            left = [f"It fails to {self.task().lower()} (unresolved)"]
            script.compact(marked_summary(self.task(), [f"{self.task()} (human)"], left, [self.task()]))
        script.reply(f"Done. The {self.name()} now goes through `{self.name()}`, and the tests pass.")
        if self.has(39):
            script.title(self.task())
        return script.save().stat().st_size

    def step(self, script: ClaudeScript, number: int) -> None:
        if number % 8 == 7:
            script.reply(f"{self.task()}. " * 6).prompt(self.task())
        elif number % 2:
            script.reply(f"Let me look at the {self.name()}.")
        path, text, kind = f"{script.cwd}/src/{self.name()}.py", self.listing(50), self.random.random()
        if kind < 0.45:
            script.tool("Read", {"file_path": path}, text, {"type": "text", "file": {"content": text}})
        elif kind < 0.7:
            change = {"file_path": path, "old_string": self.listing(5), "new_string": self.listing(8)}
            script.tool("Edit", change, "It has been updated.", {**change, "originalFile": text})
        else:
            script.shell(
                self.pick(("git status", "make lint", f"grep -rn {self.name()} src")), self.listing(12)
            )
        script.record("progress", data={"type": "hook_progress", "hookEvent": "PostToolUse"})

    def days(self, last: datetime, count: int, sessions_a_day: int, mean_calls: int) -> int:
        """That many days, up to and with `last`. Returns their size."""
        starts = (
            last.replace(hour=8, minute=0) - timedelta(days=age, minutes=-30 * number)
            for age in reversed(range(count))
            for number in range(sessions_a_day)
        )
        return sum(
            self.session(f"{at:%y%m%d%H%M}-{self.random.getrandbits(32):08x}", at, mean_calls)
            for at in starts
        )
