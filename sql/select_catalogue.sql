SELECT pattern_id, status, description, action, signature FROM raw.pattern_files ORDER BY pattern_id;
