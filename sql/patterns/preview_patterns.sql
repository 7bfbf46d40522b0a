SELECT noticed_on AS day, pattern_id AS pattern, status, session_count AS sessions, description
FROM patterns
JOIN (SELECT DISTINCT pattern_id, noticed_on FROM pattern_evidence) USING (pattern_id)
WHERE noticed_on BETWEEN $first AND $last
ORDER BY pattern_id;
