"""Splits a command line into commands. It accepts any text, and runs nothing."""

import re
from collections.abc import Iterator
from itertools import chain

from learnings_assets.domain.sessions.events import CUT

_QUOTED = r"""(?:"(?:[^"\\]|\\.)*+"|'[^']*+'|\\.)"""
_TOKEN = re.compile(rf"#[^\n]*+|(?:{_QUOTED}|[<>]&|[^\s;|&()])++|\|\||&&|[;|\n]", re.DOTALL)
_CLOSED = re.compile(rf"""(?:{_QUOTED}|[^"'])*+""", re.DOTALL)
_HEREDOC = re.compile(r"<<-? ?['\"]?(\w+)['\"]?([^\n]*+)\n(.*?)(?:^\s?\1$|\Z)", re.DOTALL | re.MULTILINE)
# Arithmetic, arrays, conditions and case patterns hold bare words, which would pass for programs.
_EXPRESSION = re.compile(
    r"\(\([^()]*+\)\)|(?<==)\([^()]*+\)|(?<=\[\[) [^\n]{0,200}? \]\]"
    r"|\bcase \S{1,80} in\s[^()]{1,200}\)|(?<=;;)[^();]{1,200}\)"
)
_FUNCTION = re.compile(r"(?<![\w-])([\w-]++) ?\(\)\s*+\{")


def heredoc(command: str) -> str:
    """Return the body of the command's first here-document, or ""."""
    return found[3] if (found := _HEREDOC.search(command)) else ""


def _without_heredocs(line: str) -> str:
    return _HEREDOC.sub(r"<<\2", line)


def _pipelines(line: str) -> list[list[list[str]]]:
    found: list[list[list[str]]] = [[[]]]
    for token in _TOKEN.findall(line.replace("\\\n", " ")):
        if token in ("&&", "||", ";", "\n"):
            found.append([[]])
        elif token == "|":
            found[-1].append([])
        elif token[0] != "#":
            found[-1][-1].append(token)
    return found


def commands(line: str) -> list[list[str]]:
    """Return the words of each command on the line, quotes included. A pipeline gives only its first."""
    return [first for first, *_ in _pipelines(_without_heredocs(line)) if first]


def every_command(line: str) -> Iterator[list[str]]:
    """Yield the words of every command, piped ones too, except calls of functions that the line defines.

    Stop at a cut or an unclosed quote, after which a command cannot be told from quoted text.
    """
    text, cut, _ = _without_heredocs(line).partition(f"\n{CUT}\n")
    if cut:
        text = text[: max(0, text.rfind(" "), text.rfind("\n"))]  # the last word may be half of one
    functions = set(_FUNCTION.findall(text) if "()" in text else ())
    for words in chain.from_iterable(_pipelines(_EXPRESSION.sub(" ", text))):
        unclosed = next((n for n, word in enumerate(words) if not _CLOSED.fullmatch(word)), None)
        if (kept := words[:unclosed]) and functions.isdisjoint(kept):
            yield kept
        if unclosed is not None:
            return
