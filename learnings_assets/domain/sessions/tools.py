"""Classifies tool calls by intent and domain.

The first of these that knows a call answers: a memo of recent calls, a model's earlier answers by key (such
as `shell:terraform plan`), and the rules. A call that none knows gets a key, for a model to classify. Its
answers are `classification` entries in the ledger, so that no key is asked about twice.
"""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Literal

from msgspec import Struct

from learnings_assets.domain.sessions.events import Action, Event
from learnings_assets.domain.sessions.shell import every_command
from learnings_assets.domain.text.strings import one_line

Intent = Literal[
    "read",
    "search",
    "create",
    "modify",
    "delete",
    "run",
    "check",  # test, lint, compile or validate
    "configure",  # install, set up or deploy
    "coordinate",  # plan, ask, delegate or tell
    "unknown",
]
Domain = Literal[
    "files",
    "code",
    "tests",
    "docs",
    "history",  # version control
    "review",  # pull requests and their comments
    "environment",  # packages, processes and infrastructure
    "data",
    "web",
    "workflow",  # trackers, to-do lists and other agents
    "unknown",
]


class ToolClass(Struct, frozen=True):
    intent: Intent
    domain: Domain
    confidence: float


UNKNOWN = ToolClass("unknown", "unknown", 0.0)
_LISTED, _GUESSED = 0.95, 0.7
_MEMO_SIZE = 4_096
_EXAMPLE = 120  # characters


def _table(rows: Mapping[tuple[Intent, Domain], str]) -> dict[str, ToolClass]:
    return {name: ToolClass(*kind, _LISTED) for kind, names in rows.items() for name in names.split()}


# The agents' own tools, in lower case.
_TOOLS = _table(
    {
        ("read", "files"): "read ls notebookread read_file list_dir view_image",
        ("search", "files"): "grep glob grep_files",
        ("search", "code"): "lsp",
        ("read", "web"): "webfetch",
        ("search", "web"): "websearch web_search web_search_call",
        ("create", "files"): "write image_generation_call",
        ("modify", "files"): "edit multiedit notebookedit apply_patch",
        ("modify", "history"): "enterworktree exitworktree",
        ("run", "code"): "exec js js_repl repl",
        ("run", "environment"): "bashoutput killbash killshell write_stdin monitor",
        ("coordinate", "workflow"): "task agent skill slashcommand todowrite todoread taskcreate taskupdate "
        "tasklist taskget taskoutput taskstop enterplanmode exitplanmode exit_plan_mode askuserquestion "
        "sendmessage teamcreate teamdelete toolsearch tool_search_call schedulewakeup structuredoutput "
        "update_plan request_user_input spawn_agent send_input wait wait_agent resume_agent close_agent "
        "request_user_input_async send_message_to_user_async",
    }
)
# Programs that do one kind of thing, whatever their arguments.
_PROGRAMS = _table(
    {
        ("read", "files"): "ls cat head tail less more nl wc tree stat file du df diff cmp comm xxd od bat "
        "hexdump strings sort uniq cut tr awk sed jq yq column paste tac rev basename dirname realpath "
        "readlink md5 md5sum shasum sha256sum base64 pwd json.tool",
        ("search", "files"): "grep egrep fgrep rg ag ack find fd locate",
        ("create", "files"): "mkdir touch cp ln tee mktemp tar zip unzip gzip gunzip rsync",
        ("modify", "files"): "mv chmod chown patch",
        ("delete", "files"): "rm rmdir",
        ("read", "docs"): "man",
        ("read", "web"): "curl wget dig ping",
        ("read", "environment"): "which type whereis printenv ps pgrep lsof top uname whoami id date ss",
        ("run", "environment"): "cd pushd popd echo printf sleep wait true false test [ [[ : read set unset "
        "export source . eval trap kill pkill killall open yes seq ssh scp tmux uuidgen",
        ("run", "data"): "psql mysql sqlite3 duckdb redis-cli mongosh",
        ("check", "tests"): "pytest unittest tox nox jest vitest mocha rspec phpunit ctest bats gotestsum",
        ("check", "code"): "ruff mypy pyright ty flake8 pylint black isort eslint prettier biome tsc gofmt "
        "goimports golangci-lint staticcheck rubocop rustfmt shellcheck pre-commit gcc g++ clang javac rustc",
        ("configure", "environment"): "venv virtualenv systemctl launchctl crontab direnv",
    }
)
# The usual domain of a program with subcommands, and what it does when the subcommand says nothing.
_FAMILIES = _table(
    {
        ("modify", "history"): "git jj hg svn",
        ("coordinate", "workflow"): "gh glab",
        ("run", "code"): "make just task mise rake go cargo npm pnpm yarn bun deno dotnet mvn gradle gradlew "
        "swift mix cmake bazel",
        ("configure", "environment"): "pip pip3 pipx uv poetry conda gem bundle brew apt apt-get dnf nvm "
        "rustup docker docker-compose podman kubectl helm",
    }
)
# Subcommands that their verb would misjudge, joined to their program by dots.
_SUBCOMMANDS = _table(
    {
        ("read", "history"): "git.status git.log git.show git.blame git.branch git.rev-parse git.rev-list "
        "git.ls-files git.ls-tree git.cat-file git.merge-base git.remote git.reflog git.check-ignore",
        ("search", "files"): "git.grep",
        ("read", "review"): "git.diff gh.pr.view gh.pr.diff",
        ("check", "review"): "gh.pr.review gh.pr.comment",
        ("modify", "history"): "git.add git.fetch git.rm git.clean gh.pr.create gh.pr.edit gh.pr.merge",
        ("check", "code"): "gh.pr.checks gh.run go.vet cargo.clippy",
        ("read", "docs"): "go.doc",
        ("configure", "environment"): "go.get go.mod npm.i npm.ci npm.add npm.update pnpm.i pnpm.add "
        "yarn.add bun.add cargo.add cargo.update uv.add poetry.add mise.use mise.trust",
    }
)
_INTENT_WORDS: dict[Intent, str] = {
    "read": "get read list ls show view fetch describe status info inspect log logs ps diff help version "
    "extract download select snapshot screenshot",
    "search": "search find query lookup resolve grep where",
    "create": "create add new write save insert generate upload",
    "modify": "update edit modify set patch replace rename move merge",
    "delete": "delete remove rm drop clean prune",
    "run": "run exec execute start stop restart serve navigate click evaluate invoke",
    "check": "test tests check lint fmt format typecheck validate verify build compile audit bench",
    "configure": "install uninstall setup configure config init deploy enable disable upgrade migrate login",
    "coordinate": "send post notify ask reply comment assign",
}
_VERBS = {word: intent for intent, words in _INTENT_WORDS.items() for word in words.split()}
_DOMAIN_WORDS: dict[Domain, str] = {
    "tests": "test tests e2e coverage",
    "review": "review reviews pr pull",
    "docs": "doc docs document documents documentation library wiki",
    "workflow": "issue issues ticket task tasks project projects team teams message calendar memory",
    "history": "git commit commits branch",
    "data": "sql database db table schema migrate",
    "web": "web browser url page http playwright",
    "environment": "install setup config deploy container cluster package env",
    "code": "code symbol symbols diagnostics lint fmt format typecheck build compile",
    "files": "file files directory",
}
_NOUNS = {word: domain for domain, words in _DOMAIN_WORDS.items() for word in words.split()}

_NAME_PART = re.compile(r"[A-Z]?[a-z][a-z\d]*+|[A-Z]++")
_PROGRAM = re.compile(r"[A-Za-z][\w.+-]{1,39}", re.ASCII)
_SUBCOMMAND = re.compile(r"[a-z][a-z:_-]{1,23}")
_ASSIGNMENT = re.compile(r"\w++\+?=")
_KEYWORD = re.compile(
    r"for|foreach|case|esac|select|in|done|fi|function|return|exit|break|continue|shift|local|declare|try"
    r"|catch|EOF"
)
# What stands before the program: keywords, and programs that start another.
_LEAD = re.compile(
    r"if|elif|then|else|while|until|do|[!{}]|sudo|time|timeout|env|nohup|nice|exec|command|xargs|npx|bunx|uvx"
    r"|-.*|\d[\d.]*+[smh]?|\{\}"
)
_LAUNCHER = re.compile(r"(?:uv|poetry|pipenv|pdm|pipx) run|(?:bundle|pnpm|npm|mise) exec|python[\d.]* -m")
_INTERPRETER = re.compile(r"python[\d.]*|node|tsx|ts-node|ruby|perl|php|java|(?:ba|z)?sh|pwsh")
_TAKES_VALUE = frozenset(("-C", "-c", "-R", "-u", "--repo", "--git-dir", "--prefix", "--filter", "--with"))


def _guess_from_name(name: str, domain: Domain = "unknown") -> ToolClass | None:
    """Guess a class from the first verb in a name such as `listOpenIssues` or `run-tests.sh`."""
    parts = [part.lower() for part in _NAME_PART.findall(name)]
    intent = next((_VERBS[part] for part in parts if part in _VERBS), None)
    domain = next((_NOUNS[part] for part in parts if part in _NOUNS), domain)
    if intent == "run" and domain == "tests":
        intent = "check"
    return ToolClass(intent, domain, _GUESSED) if intent else None


def _classify_tool(tool: str, action: Action) -> ToolClass | None:
    server, _, name = tool.rpartition("__")
    if not server and (listed := _TOOLS.get(name.lower())):
        return listed
    if action != "other":
        return ToolClass("modify" if action == "edit" else "read", "files", _LISTED)
    return _guess_from_name(
        name, next((_NOUNS[p] for p in _NAME_PART.findall(server) if p in _NOUNS), "unknown")
    )


def _unwrapped(words: list[str]) -> list[str]:
    """Return a command's words from the program on, without launchers, variables or the program's folder."""
    at = 0
    while at < len(words):
        word = words[at]
        if words[at : at + 2] == ["command", "-v"]:
            return ["which"]
        if _ASSIGNMENT.match(word) or _LEAD.fullmatch(word):
            at += 2 if word in _TAKES_VALUE else 1
            continue
        program = word.strip("\"'").rpartition("/")[2]
        if not _LAUNCHER.fullmatch(" ".join([program, *words[at + 1 : at + 2]])):
            return [] if " " in word or word[0] in "<>" else [program, *words[at + 1 :]]
        at += 2
    return []


def _classify_subcommand(program: str, arguments: list[str], usual: ToolClass) -> tuple[str, ToolClass]:
    named = [
        word
        for before, word in zip(["", *arguments], arguments[:8], strict=False)
        if before not in _TAKES_VALUE and word[0] != "-" and (word != "run" or program == "gh")
    ]
    if not named or not _SUBCOMMAND.fullmatch(named[0]):
        return program, usual
    if program == "gh" and named[0] == "api" and any("/pulls/" in word for word in arguments):
        return "gh api", ToolClass("read", "review", _GUESSED)
    path = [program, *named[:2]]
    listed = _SUBCOMMANDS.get(".".join(path)) or _SUBCOMMANDS.get(".".join(path[:2]))
    if not listed and (guess := _guess_from_name(named[0], usual.domain)):
        listed = ToolClass(guess.intent, usual.domain if program == "git" else guess.domain, _LISTED)
    return f"{program} {named[0]}", listed or ToolClass(usual.intent, usual.domain, _GUESSED)


def _classify_command(program: str, arguments: list[str]) -> tuple[str, ToolClass | None]:
    """Return a command's pattern, such as `git log`, and its class if a rule knows it.

    The pattern is empty if this is no command.
    """
    first = arguments[0] if arguments else ""
    if program == "sed" and first.startswith("-i"):
        return "sed -i", ToolClass("modify", "files", _LISTED)
    if listed := _PROGRAMS.get(program):
        return program, listed
    if not _PROGRAM.fullmatch(program) or _KEYWORD.fullmatch(program):
        return "", None
    if usual := _FAMILIES.get(program):
        return _classify_subcommand(program, arguments, usual)
    if _INTERPRETER.fullmatch(program):
        script = first.rpartition("/")[2]
        if _PROGRAM.fullmatch(script):
            return script, _guess_from_name(script) or ToolClass("run", "code", _GUESSED)
        return program, ToolClass("run", "code", _LISTED)
    if "--help" in arguments or first == "--version":
        return f"{program} --help", ToolClass("read", "docs", _GUESSED)
    if _SUBCOMMAND.fullmatch(first):
        return f"{program} {first}", _guess_from_name(first) or _guess_from_name(program)
    return program, _guess_from_name(program)


class _Use(Struct, frozen=True, gc=False):
    key: str
    known: ToolClass | None
    example: str = ""  # only of what is not known


class Classifier:
    """Classifies tool calls by rules and by a model's cached answers.

    Threads may share one: its only state is the memo, which `lru_cache` guards.
    """

    def __init__(self, cached: Mapping[str, ToolClass]) -> None:
        self._cached = cached
        self._memo = lru_cache(_MEMO_SIZE)(self._uses)

    def __reduce__(self) -> tuple[object, ...]:
        """Pickle it without the memo, for a pool's processes."""
        return Classifier, (self._cached,)

    def classify(self, call: Event) -> list[ToolClass]:
        """Return one class for each command of a shell line, or one for any other tool."""
        uses = self._memo(call.tool, call.action, call.text)
        # An answer may have arrived since the memo was made.
        return [use.known or self._cached.get(use.key, UNKNOWN) for use in uses]

    def unknown(self, events: Iterable[Event]) -> dict[str, str]:
        """Return, by key, the first example of each call that neither a rule nor the cache classifies."""
        found: dict[str, str] = {}
        for event in events:
            if event.kind == "call" and (event.tool or event.action == "shell"):
                for use in self._memo(event.tool, event.action, event.text):
                    if not use.known and use.key not in self._cached:
                        found.setdefault(use.key, use.example)
        return found

    def _uses(self, tool: str, action: Action, text: str) -> tuple[_Use, ...]:
        if action != "shell":
            return (self._use(f"tool:{tool}", _classify_tool(tool, action), [tool, text]),)
        commands = filter(None, map(_unwrapped, every_command(text)))
        judged = ((*_classify_command(words[0], words[1:]), words) for words in commands)
        return tuple(self._use(f"shell:{name}", guess, words) for name, guess, words in judged if name)

    def _use(self, key: str, guess: ToolClass | None, words: list[str]) -> _Use:
        known = self._cached.get(key, guess)
        return _Use(key, known, "" if known else one_line(" ".join(words), _EXAMPLE))
