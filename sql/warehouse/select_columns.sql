SELECT column_name AS name, data_type AS type
FROM duckdb_columns()
WHERE schema_name = 'main' AND table_name = $name AND NOT internal
ORDER BY column_index;
