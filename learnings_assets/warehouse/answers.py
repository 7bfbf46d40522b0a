"""Keeps what queries have answered until a table that they read changes. Planning one takes 10 ms or more."""

import json
from collections.abc import Callable, Collection
from functools import cache
from typing import Any, TypeVar

import duckdb

T = TypeVar("T")


@cache
def _parser() -> duckdb.DuckDBPyConnection:
    return duckdb.connect(config={"threads": 1})


@cache
def names_in(query: str) -> frozenset[str]:
    """Return the tables and views that a query names, as DuckDB's own parser finds them."""
    names = set()

    def note(node: dict[str, Any]) -> None:
        if node.get("error"):
            raise ValueError(node["error_message"])
        if node.get("type") == "BASE_TABLE":
            names.add(f"{node['schema_name'] or 'main'}.{node['table_name']}")

    ((tree,),) = _parser().cursor().execute("SELECT json_serialize_sql(?)", [query]).fetchall()
    json.loads(tree, object_hook=note)
    return frozenset(names)


class Answers:
    """`views` holds each view's query, by its name with its schema."""

    def __init__(self, views: dict[str, str]) -> None:
        self._views = views
        self._kept: dict[str, tuple[Any, set[str]]] = {}  # each with the names that it was read from
        self._reading: list[set[str]] = []  # for each answer that is being made

    def get(self, key: str, make: Callable[[], T], query: str = "") -> T:
        """Return the answer under `key`. It depends on what `query` reads, and on what `make` asks for."""
        if key not in self._kept:
            self._reading.append(self._read_by(query) if query else set())
            try:
                self._kept[key] = make(), self._reading[-1]
            finally:
                self._reading.pop()
        answer: T
        answer, names = self._kept[key]
        for outer in self._reading:
            outer |= names
        return answer

    def forget(self, tables: Collection[str]) -> None:
        """Drop the answers that were read from these raw tables."""
        changed = {f"raw.{table}" for table in tables}
        self._kept = {key: kept for key, kept in self._kept.items() if changed.isdisjoint(kept[1])}

    def _read_by(self, query: str) -> set[str]:
        names = names_in(query)
        return set(names).union(*(self._read_by(self._views[name]) for name in names if name in self._views))
