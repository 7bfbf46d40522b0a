"""What each public view's columns mean, from the comments in its own SQL."""

import re
from dataclasses import dataclass
from functools import cache

from learnings_assets.warehouse.database import Warehouse, schema

_VIEW = re.compile(r"^CREATE VIEW (\w+) AS$", re.MULTILINE)
_COMMENTED = re.compile(r"(\w+),?  -- (.+)")


@dataclass(frozen=True)
class Column:
    name: str
    type: str
    description: str


@cache
def public_views() -> dict[str, list[Column]]:
    """Return the columns of each public view, by the view's name."""
    views = {}
    with Warehouse(None) as empty:
        for source in schema():
            if view := _VIEW.search(source):
                comments = dict(_COMMENTED.findall(source))
                columns = empty.rows("warehouse/select_columns", name=view[1])
                views[view[1]] = [Column(c["name"], c["type"], comments[c["name"]]) for c in columns]
    return views
