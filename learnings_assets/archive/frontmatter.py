"""YAML frontmatter. It is read as text, since YAML would make a number of `012345` and false of `no`."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime
from functools import lru_cache
from typing import Any

import yaml

from learnings_assets.archive.yaml_limits import Loader, require_within_limits
from learnings_assets.domain.errors import MalformedError
from learnings_assets.domain.periods import PLAUSIBLE_YEARS

_BLOCK = re.compile(r"\s*^---[ \t]*\n(.*?)^(?:---|\.\.\.)[ \t]*$\n?", re.DOTALL | re.MULTILINE)
_Dumper: Any = type("_Dumper", (getattr(yaml, "CSafeDumper", yaml.SafeDumper),), {})
_Dumper.ignore_aliases = lambda self, data: True
# YAML 1.2 readers take more for a number than PyYAML does, `1e5` and `089` among them.
_Dumper.add_representer(
    str,
    lambda dumper, text: dumper.represent_scalar(
        "tag:yaml.org,2002:str", text, '"' if re.fullmatch(r"[-+.]?\d[\d.eEoO_+-]*", text) else None
    ),
)


@dataclass(frozen=True)
class Document:
    fields: Mapping[str, Any]
    body: str
    body_line: int  # the number of the body's first line in the file

    def text(self, name: str) -> str | None:
        value = self.fields.get(name)
        if isinstance(value, list) and len(value) == 1:
            value = value[0]
        return value.strip() if isinstance(value, str) and value.strip() not in ("", "~", "null") else None

    def texts(self, name: str) -> list[str]:
        value = self.fields.get(name)
        listed = value if isinstance(value, list) else (self.text(name) or "").split(",")
        return [entry.strip() for entry in listed if isinstance(entry, str) and entry.strip()]

    def number(self, name: str) -> int | None:
        found = re.fullmatch(
            r"(\d{1,15}|\d{1,3}(?:[,._' \xa0\u202f]\d{3}){1,4})(?:\.0)?", self.text(name) or ""
        )
        return int(re.sub(r"\D", "", found[1])) if found else None

    def flag(self, name: str) -> bool:
        return (self.text(name) or "").lower() in ("true", "yes", "y", "on", "1")

    def moment(self, name: str) -> datetime | None:
        try:
            moment = datetime.fromisoformat(self.text(name) or "")
            return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).astimezone(UTC)
        except (ValueError, OverflowError):
            return None


@lru_cache(maxsize=64)  # a night reads each open period's parts, and each pattern, several times
def split(text: str) -> Document:
    found = _BLOCK.match(text)
    if not found:
        if re.match(r"\s*---[ \t]*\n", text):
            raise MalformedError("its frontmatter has no closing `---`")
        return Document({}, text, 1)
    try:
        require_within_limits(found[1])
        fields = yaml.load(found[1], Loader) or {}
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        where = f" near line {mark.line + text.count(chr(10), 0, found.start(1)) + 1}" if mark else ""
        raise MalformedError(f"its frontmatter is not valid YAML{where}") from None
    if not isinstance(fields, dict):
        raise MalformedError("its frontmatter is not a list of `name: value` lines")
    named = {re.sub(r"[ -]", "_", str(name).strip().lower()): value for name, value in fields.items()}
    return Document(named, text[found.end() :], text.count("\n", 0, found.end()) + 1)


def _written(name: str, value: Any) -> str:
    if value is None:
        return ""
    flow = None if isinstance(value, list | dict) else False
    options = {"allow_unicode": True, "sort_keys": False, "width": 2**20}
    return str(yaml.dump({name: value}, Dumper=_Dumper, default_flow_style=flow, **options))  # type: ignore[call-overload]


def join(fields: Mapping[str, Any], body: str) -> str:
    """Fields that are None are left out."""
    return f"---\n{''.join(_written(name, value) for name, value in fields.items())}---\n\n{body.strip()}\n"


def updated(text: str, fields: Mapping[str, Any]) -> str:
    """Sets these fields, or with None removes them. All other lines stay as they are, comments too."""
    found, before = _BLOCK.match(text), split(text).fields
    assert found
    block, expected = found[1], dict(before)
    for name, value in fields.items():
        line = _written(name, value)
        expected[name] = yaml.load(line, Loader)[name] if line else None
        if expected[name] != before.get(name):
            key = rf"(?mi)^[\"']?{name.replace('_', '[ _-]')}[\"']? *:.*?([ \t]+#.*)?\n(?:[ \t-].*\n)*"
            block, count = re.subn(key, line.replace("\\", "\\\\").replace("\n", "\\1\n", 1), block)
            block += "" if count else line
    expected = {name: value for name, value in expected.items() if value is not None}
    changed = text[: found.start(1)] + block + text[found.end(1) :]
    with suppress(MalformedError):
        if split(changed).fields == expected:
            return changed
    return join(expected, split(text).body)  # its layout is one that lines cannot be swapped in


def timestamp(moment: datetime | None) -> str | None:
    return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ") if moment else None


def readings(written: str) -> set[date]:
    """The days that a spelling of a date can mean: two for 03/04/2026, none for nonsense."""
    try:
        days = {date.fromisoformat(written)}
    except ValueError:
        from dateutil import parser

        is_year_first = bool(re.match(r"\d{4}", written))
        orders = (False,) if is_year_first else (True,) if re.match(r"\d+\.", written) else (False, True)
        days = set()
        for is_day_first in orders:
            try:  # dateutil fills in what is missing, so it must agree with itself on two defaults
                both = {
                    parser.parse(written, default=default, dayfirst=is_day_first, ignoretz=True).date()
                    for default in (datetime(2001, 1, 1, tzinfo=UTC), datetime(2004, 3, 2, tzinfo=UTC))
                }
            except (ValueError, OverflowError):
                continue
            days |= both if len(both) == 1 else set()
    return {day for day in days if day.year in PLAUSIBLE_YEARS}
