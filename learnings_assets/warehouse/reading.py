"""Holds a user's own query to reading."""

import json
import re
from typing import Any

import duckdb

from learnings_assets.domain.errors import UsageError

_EXPLAIN = re.compile(r"(?is)\s*explain\s+(?:analy[sz]e\s+|\([^()]*\)\s*)?")
# These can change only the connection, since the file is open for reading.
_HARMLESS = ("SELECT", "SET", "CREATE", "DROP", "INSERT", "PRAGMA", "CALL", "MULTI")
_ONLY_READS = re.compile(r"read_\w+|parquet_\w+|sniff_csv|glob|range|generate_series|unnest|json_each")


def restrict(connection: duckdb.DuckDBPyConnection, query: str) -> None:
    """Refuse a query that writes or attaches, and keep any but a plain SELECT away from all files."""
    if not (statements := connection.extract_statements(query)):
        raise UsageError('The query is empty. Try "from sessions".')
    for statement in statements:
        kind = statement.type.name
        if kind == "EXPLAIN" and (opening := _EXPLAIN.match(statement.query)):
            restrict(connection, statement.query[opening.end() :])
        elif kind not in _HARMLESS:
            raise UsageError(f"Queries are read-only, and {kind} is not. To save rows, redirect the output.")
    if (
        not _is_plain(connection, query)
        and not connection.execute("SELECT current_setting('lock_configuration')").fetchall()[0][0]
    ):
        connection.execute("SET enable_external_access = false; SET lock_configuration = true")


def _is_plain(connection: duckdb.DuckDBPyConnection, query: str) -> bool:
    faults = []

    def note(node: dict[str, Any]) -> dict[str, Any]:
        is_function = node.get("type") == "TABLE_FUNCTION"
        if node.get("error") or (
            is_function and not _ONLY_READS.fullmatch(node["function"]["function_name"])
        ):
            faults.append(node)
        return node

    ((tree,),) = connection.execute("SELECT json_serialize_sql(?)", [query]).fetchall()
    json.loads(tree, object_hook=note)
    return not faults
