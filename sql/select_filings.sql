SELECT * EXCLUDE (path, line, "at") FROM raw.standing_filings ORDER BY "at", path, line;
