SELECT table_name FROM duckdb_columns() WHERE schema_name = 'raw' AND column_name = 'path'
INTERSECT
SELECT table_name FROM duckdb_tables() WHERE schema_name = 'raw';
