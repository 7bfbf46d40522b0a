SELECT * EXCLUDE (path, line, "at", current_project) FROM raw.standing_filings ORDER BY "at", path, line;
