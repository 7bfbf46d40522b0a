"""Each asset's columns, and the upstream columns that they come from, from transcript to ticket."""

import dagster as dg

from learnings_assets.defs.previews import Metadata
from learnings_assets.warehouse.columns import Column, public_views

_DIGEST_COLUMNS = [
    Column("session_id", "VARCHAR", "the agent's own id"),
    Column("transcript", "VARCHAR", "the file that the event was read from"),
    Column("line", "BIGINT", "its line there"),
    Column("at", "BIGINT", "when it happened, in seconds since 1970"),
    Column("kind", "VARCHAR", "such as prompt, reply, call, result or usage"),
    Column("text", "VARCHAR", "condensed and redacted"),
    Column("count", "BIGINT", "output tokens, for usage"),
    Column("place", "JSON", "the agent, folder and branch"),
]
_SOURCES = {
    "sessions": {
        "session_id": "transcripts.session_id",
        "day": "transcripts.at",
        "project": "transcripts.place",
        "agent": "transcripts.place",
        "branch": "transcripts.place",
        "overview": "transcripts.text",
        "first_prompt": "transcripts.text",
        "prompt_count": "transcripts.kind",
        "tool_call_count": "transcripts.kind",
        "output_tokens": "transcripts.count",
        # The session's file holds its items, and the lines that each of them cites.
        "path": "transcripts.transcript transcripts.line transcripts.text",
    },
    "changes": {
        "project": "sessions.project",
        "branch": "sessions.branch",
        "first_day": "sessions.day",
        "last_day": "sessions.day",
        "session_count": "sessions.session_id",
        "session_ids": "sessions.session_id",
    },
    "items": {
        "finding_commit": "changes.landed_hash",
        "item_id": "sessions.session_id sessions.path",
        "session_id": "sessions.session_id",
        "day": "sessions.day",
        "project": "sessions.project",
        "kind": "sessions.path",
        "text": "sessions.path",
    },
    "patterns": {
        "pattern_id": "items.item_id",
        "description": "items.text",
        "session_count": "items.session_id",
        "project_count": "items.project",
    },
    "tickets": {
        "ticket_id": "items.item_id patterns.pattern_id",
        "source_id": "items.item_id patterns.pattern_id",
        "project": "items.project",
        "type": "items.kind",
        "title": "items.text patterns.description",
        "state": "items.verdict",
        "last_seen": "items.day",
    },
    "daily_rollups": {
        "period_start": "sessions.day",
        "session_count": "sessions.session_id",
        "item_count": "items.item_id",
        **{name: f"sessions.{name}" for name in ("prompt_count", "tool_call_count", "output_tokens")},
    },
}


def table_metadata(asset: str) -> Metadata:
    """Return the asset's view, its columns and their lineage, as far as it has any."""
    view = asset.rpartition("_")[2]
    if not (columns := _DIGEST_COLUMNS if asset == "transcripts" else public_views().get(view)):
        return {}
    sources = _SOURCES.get(asset, {})
    shown = [_shown(column, sources.get(column.name, "")) for column in columns]
    metadata: Metadata = {"dagster/column_schema": dg.TableSchema(shown)}
    if view in public_views():
        metadata["dagster/table_name"] = view
    if sources:
        metadata["dagster/column_lineage"] = dg.TableColumnLineage(
            {
                column: [dg.TableColumnDep(*name.split(".")) for name in names.split()]
                for column, names in sources.items()
            }
        )
    return metadata


def _shown(column: Column, sources: str) -> dg.TableColumn:
    """Return a column as the UI lists it. It names its sources, since only Dagster+ draws them."""
    origin = f". From {', '.join(sources.split())}" if sources else ""
    return dg.TableColumn(column.name, column.type.partition("(")[0], column.description + origin)
