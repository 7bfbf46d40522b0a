SELECT id, action, day FROM raw.curations ORDER BY "at", path, line;
