SELECT {pattern_id: pattern_id, status: status, description: description, action: action, signature: signature, friction: friction, lines: lines} AS pattern, path
FROM raw.pattern_files
ORDER BY pattern_id;
