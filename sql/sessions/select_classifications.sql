SELECT DISTINCT ON (key) key, intent, domain, confidence FROM raw.classifications ORDER BY key, "at", path, line;
