-- SQLite: Dagster's event log. `blanked` takes the text out of a serialized event.
UPDATE event_logs SET event = blanked(event);
UPDATE asset_keys SET last_materialization = blanked(last_materialization);
UPDATE asset_check_executions SET evaluation_event = blanked(evaluation_event);
VACUUM;
PRAGMA wal_checkpoint(TRUNCATE);
