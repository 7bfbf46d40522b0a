SELECT * EXCLUDE (path, line, "at") FROM raw.reviews ORDER BY "at", path, line;
