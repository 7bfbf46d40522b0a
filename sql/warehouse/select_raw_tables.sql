-- The tables that are loaded from archive files, each with the shape that from_json() needs for its rows.
SELECT table_name, json_array(map_from_entries(list((column_name, data_type) ORDER BY column_index))) AS shape
FROM duckdb_columns()
WHERE schema_name = 'raw' AND table_oid IN (SELECT table_oid FROM duckdb_tables())
GROUP BY table_name
HAVING bool_or(column_name = 'path');
