"""Measures YAML before it is loaded: deep nesting overflows libyaml's stack, and aliases multiply."""

from typing import Any

import yaml

from learnings_assets.domain.errors import MalformedError
from learnings_assets.files import MAX_NESTING

MAX_ALIASED_CHARACTERS = 1_000_000
Loader: Any = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


def require_within_limits(block: str) -> None:
    size = aliased = 0  # as if every alias were written out
    sizes: dict[str | None, int] = {}
    opened: list[tuple[str | None, int]] = []
    for event in yaml.parse(block, Loader):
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
