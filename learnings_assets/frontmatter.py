"""Reads, writes and edits Markdown files with YAML frontmatter, through python-frontmatter.

Every value is read as text, since YAML would make a number of `012345` and false of `no`.
"""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any, NamedTuple

import yaml
from frontmatter import Post, dumps
from frontmatter.default_handlers import BaseHandler, YAMLHandler

from learnings_assets.domain.errors import MalformedError
from learnings_assets.files import MAX_NESTING

MAX_ALIASED_CHARACTERS = 1_000_000
_TextLoader: Any = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_Dumper: Any = type("_Dumper", (getattr(yaml, "CSafeDumper", yaml.SafeDumper),), {})
_Dumper.ignore_aliases = lambda self, data: True
# YAML 1.2 readers take more for a number than PyYAML does, `1e5` and `089` among them.
_Dumper.add_representer(
    str,
    lambda dumper, text: dumper.represent_scalar(
        "tag:yaml.org,2002:str", text, '"' if re.fullmatch(r"[-+.]?\d[\d.eEoO_+-]*", text) else None
    ),
)


class _TextHandler(YAMLHandler):
    """Loads values as text and within limits, and writes fields in their order, with no wrapped lines."""

    # YAML's `...` also closes a block. Blank lines after the delimiter stay in the body, for line numbers.
    FM_BOUNDARY = re.compile(r"^(?:---|(?!\A)\.\.\.)[ \t]*$\n?", re.MULTILINE)

    def load(self, fm: str, **kwargs: object) -> Any:
        _require_within_limits(fm)
        return super().load(fm, Loader=_TextLoader)

    def export(self, metadata: dict[str, object], **kwargs: object) -> str:
        # None puts each innermost collection on one line, and would do that to a block of scalars too.
        flow_style = None if any(isinstance(value, list | dict) for value in metadata.values()) else False
        return (
            super()
            .export(
                metadata,
                Dumper=_Dumper,
                default_flow_style=flow_style,
                sort_keys=False,
                width=2**20,
                explicit_end=True,  # or a no-break space that ends the last value would be stripped
            )
            .removesuffix("\n...")
        )


_HANDLER = _TextHandler()


def _require_within_limits(header: str) -> None:
    """Measures YAML before it is loaded: deep nesting overflows libyaml's stack, and aliases multiply."""
    size = aliased = 0  # as if every alias were written out
    sizes: dict[str | None, int] = {}
    opened: list[tuple[str | None, int]] = []
    for event in yaml.parse(header, _TextLoader):
        if isinstance(event, yaml.ScalarEvent):
            sizes[event.anchor] = len(event.value) + 1
            size += sizes[event.anchor]
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, size))
            size += 1
            if len(opened) > MAX_NESTING:
                raise MalformedError(f"its frontmatter is nested over the limit of {MAX_NESTING} levels")
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = opened.pop()
            sizes[anchor] = size - start
        elif isinstance(event, yaml.AliasEvent):
            size += sizes.get(event.anchor, 0)
            aliased += sizes.get(event.anchor, 0)
            if aliased > MAX_ALIASED_CHARACTERS:
                limit = f"{MAX_ALIASED_CHARACTERS:,} characters"
                raise MalformedError(f"its frontmatter's aliases expand over the limit of {limit}")


class Parts(NamedTuple):
    """A file's text in four parts, which join to give it back. The first and third are the delimiters."""

    opening: str
    header: str
    closing: str
    body: str


@dataclass(frozen=True)
class Document:
    """A file's fields and body. The methods read a field leniently, as a person may have written it."""

    fields: Mapping[str, Any]
    body: str
    body_line: int  # the number of the body's first line in the file

    def text(self, name: str) -> str | None:
        """A field's text, or None if it is missing or empty."""
        value = self.fields.get(name)
        if isinstance(value, list) and len(value) == 1:
            value = value[0]
        return value.strip() if isinstance(value, str) and value.strip() not in ("", "~", "null") else None

    def texts(self, name: str) -> list[str]:
        """A field that is a list, or text with commas."""
        value = self.fields.get(name)
        listed = value if isinstance(value, list) else (self.text(name) or "").split(",")
        return [entry.strip() for entry in listed if isinstance(entry, str) and entry.strip()]

    def number(self, name: str) -> int | None:
        """A whole number, which may have separators between its thousands."""
        found = re.fullmatch(
            r"(\d{1,15}|\d{1,3}(?:[,._' \xa0\u202f]\d{3}){1,4})(?:\.0)?", self.text(name) or ""
        )
        return int(re.sub(r"\D", "", found[1])) if found else None

    def flag(self, name: str) -> bool:
        return (self.text(name) or "").lower() in ("true", "yes", "y", "on", "1")

    def moment(self, name: str) -> datetime | None:
        """An ISO time, in UTC. One without a zone is taken to be in UTC."""
        try:
            moment = datetime.fromisoformat(self.text(name) or "")
            return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).astimezone(UTC)
        except (ValueError, OverflowError):
            return None


def partition(text: str, handler: BaseHandler = _HANDLER) -> Parts:
    """Cuts a file at its delimiters, without parsing. One with no complete frontmatter is all body."""
    if handler.detect(stripped := text.lstrip()):
        with suppress(ValueError):  # the block is not closed
            header, body = handler.split(stripped)  # `frontmatter.parse` would strip the body
            start = len(text) - len(stripped) + stripped.index("\n") + 1
            return Parts(text[:start], header, text[start + len(header) : len(text) - len(body)], body)
    return Parts("", "", "", text)


def body_of(text: str) -> str:
    """A file's text after its frontmatter, valid or not."""
    return partition(text).body


@lru_cache(maxsize=64)  # a night reads each open period's parts, and each pattern, several times
def split(text: str) -> Document:
    """Parses a file, which need not have frontmatter. Field names become lower case, with underscores."""
    parts = partition(text)
    if not parts.opening:
        if _HANDLER.detect(text.lstrip()):
            raise MalformedError("its frontmatter has no closing `---`")
        return Document({}, text, 1)
    try:
        fields = _HANDLER.load(parts.header) or {}
    except yaml.YAMLError as error:
        mark, first_line = getattr(error, "problem_mark", None), parts.opening.count("\n") + 1
        where = f" near line {first_line + mark.line}" if mark else ""
        raise MalformedError(f"its frontmatter is not valid YAML{where}") from None
    if not isinstance(fields, dict):
        raise MalformedError("its frontmatter is not a list of `name: value` lines")
    named = {re.sub(r"[ -]", "_", str(name).strip().lower()): value for name, value in fields.items()}
    return Document(named, parts.body, text.count("\n", 0, len(text) - len(parts.body)) + 1)


def join(fields: Mapping[str, Any], body: str) -> str:
    """The text of a file with these fields and this body. Fields that are None are left out."""
    post = Post(body.strip())
    post.metadata = {name: value for name, value in fields.items() if value is not None}  # even `content`
    return f"{dumps(post, _HANDLER)}\n"


def updated(text: str, fields: Mapping[str, Any]) -> str:
    """Sets these fields, or with None removes them. All other lines stay as they are, comments too."""
    parts, before = partition(text), split(text).fields
    assert parts.opening
    header, expected = parts.header, dict(before)
    for name, value in fields.items():
        line = "" if value is None else f"{_HANDLER.export({name: value})}\n"
        expected[name] = _HANDLER.load(line)[name] if line else None
        if expected[name] != before.get(name):
            key = rf"(?mi)^[\"']?{name.replace('_', '[ _-]')}[\"']? *:.*?([ \t]+#.*)?\n(?:[ \t-].*\n)*"
            header, count = re.subn(key, line.replace("\\", "\\\\").replace("\n", "\\1\n", 1), header)
            header += "" if count else line
    expected = {name: value for name, value in expected.items() if value is not None}
    changed = "".join(parts._replace(header=header))
    with suppress(MalformedError):
        if split(changed).fields == expected:
            return changed
    return join(expected, parts.body)  # its layout is one that lines cannot be swapped in


def timestamp(moment: datetime | None) -> str | None:
    """A time as a field holds it: in UTC, to the second."""
    return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ") if moment else None
