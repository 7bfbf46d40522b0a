-- `days` has one for each of a pattern's sessions.
SELECT pattern_id, status, max(day) FILTER (is_recurrence) AS recurred_on, list(day ORDER BY day) AS days
FROM (
    SELECT pattern_id, min(day) AS day, bool_or(is_recurrence) AS is_recurrence
    FROM pattern_evidence
    WHERE day IS NOT NULL
    GROUP BY pattern_id, session_id
)
JOIN raw.pattern_files USING (pattern_id)
GROUP BY pattern_id, status
ORDER BY max(day) DESC, pattern_id
LIMIT $most;
