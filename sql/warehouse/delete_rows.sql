-- `{table}` is one of the names that select_raw_tables.sql returns: SQL cannot bind a name.
DELETE FROM raw.{table} WHERE path IN (SELECT unnest(from_json($paths, '["TEXT"]')));
