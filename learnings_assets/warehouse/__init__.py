"""DuckDB, a projection of the archive."""
