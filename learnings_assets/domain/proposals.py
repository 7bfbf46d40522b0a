"""Proposes lines for an instruction file: which file, whether it says them already, and the patch."""

import re
from collections.abc import Sequence
from datetime import date

from msgspec import Struct

NAMES = ("AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md", "GEMINI.md", ".github/copilot-instructions.md")
_READ_BY = {"claude-code": ("CLAUDE.md", ".claude/CLAUDE.md"), "gemini-cli": ("GEMINI.md",)}
_RULE = re.compile(r"(?i)\b(?:always|never|must|don't|do not|should|use|run|prefer|avoid|before)\b")
_IMPORTS_AGENTS = re.compile(r"(?m)(?:^|\s)@(?:\./)?AGENTS\.md\b|\AAGENTS\.md\Z")  # or is a link to it


class InstructionFile(Struct, frozen=True):
    folder: str  # in which its patch is applied; "" if the checkout is on another machine
    name: str
    text: str | None  # None if there is no such file yet
    changed_on: date | None = None
    agent: str = ""  # whose global file it is

    @property
    def label(self) -> str:
        return f"the global {self.name}" if self.agent else self.name


class Proposal(Struct, frozen=True):
    file: InstructionFile
    lines: tuple[str, ...]

    @property
    def patch(self) -> str:
        """Return a patch that appends the lines.

        It has no context, which git takes to mean the end of the file. So it shows nothing of that file, and
        applies whatever its line ends are, and after other lines were added.
        """
        name, text = self.file.name, self.file.text
        added = [*[""] * bool(text), *(f"- {line}" for line in self.lines)]
        after = max(2, text.count("\n")) if text else 0
        head = [
            f"diff --git a/{name} b/{name}",
            *(["new file mode 100644", "--- /dev/null"] if text is None else [f"--- a/{name}"]),
            f"+++ b/{name}",
            f"@@ -{after},0 +{after + 1},{len(added)} @@",
        ]
        return "".join(f"{line}\n" for line in [*head, *(f"+{line}" for line in added)])


def chosen_file(files: Sequence[InstructionFile], agents: Sequence[str]) -> InstructionFile:
    """Return the file to add to: one that exists, and of those the one that these sessions' agent reads."""
    agent = max(dict.fromkeys(agents), key=agents.count, default="claude-code")
    preferred = [*_READ_BY.get(agent, ()), *NAMES]
    files = [file for file in files if file.agent == agent] or files
    is_shared = any(file.name == "AGENTS.md" and file.text is not None for file in files)
    own = [file for file in files if not (is_shared and _IMPORTS_AGENTS.search(file.text or ""))]
    return min(own or files, key=lambda file: (file.text is None, preferred.index(file.name)))


def gist_of(files: Sequence[InstructionFile], room: int = 2000) -> str:
    """Return as much of the files as fits: their lines that read as rules first, in their own order."""
    lines = list(dict.fromkeys(line.strip() for file in files for line in (file.text or "").splitlines()))
    kept = set()
    for line in sorted(filter(None, lines), key=lambda line: not _RULE.search(line)):
        if len(line) < room:
            kept.add(line)
            room -= len(line) + 1
    return "\n".join(line for line in lines if line in kept)
