"""Takes a command line apart far enough to tell what it runs, and whether two lines run the same thing."""

import re
from functools import lru_cache
from itertools import takewhile

from msgspec import Struct

from learnings_assets.domain.sessions.shell import commands
from learnings_assets.domain.text.strings import one_line

HIDES_STATUS = re.compile(r"\||;|\n")  # in a line whose exit status is only its last command's
_PREFIX = re.compile(
    r"(?:\w+=\S* |(?:sudo|time|env|npx|bunx|uvx|do|then|mise exec --) |timeout \S+ "
    r"|(?:corepack )?(?:uv|poetry|pipenv|pdm|bundle|pnpm) (?:run|exec) (?:--(?:with|extra|group"
    r"|python) \S+ )*"
    r"|\S*python[\d.]* -m )*"
)
_PREPARES = re.compile(r"(?:cd|export|source|\.|nvm use|conda activate) ")
_KEYWORD = re.compile(r"^(?:do|then|time) ")
_REDIRECTION = re.compile(r"\d?[<>]")
_VERB = re.compile(r"[a-z][a-z\d:-]*")
_LOOKS = re.compile(
    r"(?:cd|ls|cat|head|tail|e?grep|rg|ag|fd|find|tree|wc|sed -n|awk|jq|xargs|echo|printf|pwd|which|type"
    r"|command|test|\[+|diff|cmp|stat|file|du|df|ps|pgrep|lsof|sleep|true|false|exit|set|source|\.|#\S*|nl"
    r"|env|for|while|if|else|fi|done|read|sort|open|xxd|od|date|\$\S*|[{}]"
    r"|gh (?:api|\w+ (?:view|list|diff|checks|status|watch))"
    r"|(?!git status)\w+ (?:compose )?(?:doc|help|list|ls|show|info|view|tasks|ps|logs|status)"
    r"|git (?:-C \S+ )?(?!push|pull|fetch|clone|commit|status|submodule|rebase|merge )\S+)(?: |$)"
    r"|(?:python[\d.]*|node|ruby|perl) (?:-[r-]\S+ )?(?:-[cep]? |<<)|.* (?:--help|--version|/dev/stdin)\b"
)
_UPKEEP = frozenset(("mkdir", "touch", "rm", "rmdir", "cp", "mv", "sed", "tee", "kill", "pkill", "export"))
_PURPOSES = {
    "lint": re.compile(r"lint|\b(?:ruff|fmt|gofmt|format|prettier|black|flake8|clippy|rubocop|biome|vet)\b"),
    "types": re.compile(r"\b(?:tsc|type-?check|mypy|pyright|ty|analyze)\b"),
    "test": re.compile(r"\b(?:tests?|pytest|unittest|jest|vitest|mocha|rspec|phpunit|ctest|nextest)\b"),
    "build": re.compile(r"\b(?:build|compile|check)\b"),
}
MAY_CHECK = re.compile("|".join(sign.pattern for sign in _PURPOSES.values()))


class Step(Struct, frozen=True):
    """One command of a command line."""

    text: str  # without its environment, launcher and redirections
    program: str
    name: str  # the program and its subcommand
    targets: frozenset[str]  # the arguments that narrow it
    purpose: str  # lint, types, test or build; otherwise its name
    launcher: str  # all that comes before it, such as `cd web && TZ=UTC npx `
    whole: str  # with that

    @property
    def is_check(self) -> bool:
        return self.purpose in _PURPOSES

    @property
    def is_upkeep(self) -> bool:
        """Return whether it is housekeeping like `mkdir`: possibly part of a fix, but ignored if it fails."""
        return self.program in _UPKEEP

    def covers(self, failed: "Step", error: str) -> bool:
        """Return whether this step passing shows that `failed` no longer ends in `error`."""
        if self.name == failed.name:
            return all(t in failed.text or (len(t) > 4 and t in error) for t in self.targets)
        is_aimed_at_it = any(len(target) > 7 and target in error for target in self.targets)
        return self.purpose == failed.purpose == "test" and is_aimed_at_it


@lru_cache(maxsize=2048)  # the same lines are run again and again
def steps(line: str) -> tuple[Step, ...]:
    """Return the commands that a line runs, except those that only inspect, whose failure means nothing."""
    found, prepared = [], ""
    for words in commands(line):
        typed = one_line(" ".join(words)) + " "
        text = _PREFIX.sub("", typed, count=1)
        launcher = prepared + _KEYWORD.sub("", typed.removesuffix(text))
        prepared += f"{typed}&& " if _PREPARES.match(typed) else ""
        first, _, rest = text.partition(" ")
        program = first.rpartition("/")[2] or first
        if not program or _LOOKS.match(f"{program} {rest}"):
            continue
        arguments = list(takewhile(lambda word: not _REDIRECTION.match(word), rest.split()))
        if arguments[:1] == ["commit"]:  # its message is no part of what it does
            arguments = ["commit", *(word for word in words if word.startswith("--"))]
        named = [word.strip("\"'") for word in arguments if word[0] != "-" and word != "run"]
        verbs = [] if program == "pytest" else list(filter(_VERB.fullmatch, named[:1]))
        head = " ".join([program, *verbs])
        purpose = next((name for name, sign in _PURPOSES.items() if sign.search(head)), head)
        targets = frozenset(filter(None, (word.strip("./") for word in named[len(verbs) :])))
        text = " ".join([first, *arguments])
        found.append(Step(text, program, head, targets, purpose, launcher, launcher + text))
    return tuple(found)
