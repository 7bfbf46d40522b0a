SELECT DISTINCT ON (pattern_id) pattern_id, status, description, action, signature
FROM raw.patterns
ORDER BY pattern_id, length(path), path;
