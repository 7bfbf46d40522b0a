CREATE VIEW patterns AS
SELECT
    pattern_id,  -- ptr-001 and so on
    status,  -- observation, pattern, actioned or resolved
    count(DISTINCT session_id) AS session_count,  -- distinct sessions in its evidence
    count(DISTINCT project) AS project_count,  -- distinct projects in its evidence
    list_sort(list_distinct(list(project))) AS projects,  -- their names
    min(day) AS first_seen,  -- the day of its oldest evidence
    max(day) AS last_seen,  -- and of its newest
    max(day) FILTER (is_recurrence) AS recurred_on,  -- of its newest evidence from after it was resolved
    tickets,  -- as its file lists them
    description,  -- what recurs
    action AS suggested_action,  -- what to do about it
    path  -- within the archive
FROM raw.pattern_files
LEFT JOIN pattern_evidence USING (pattern_id)
GROUP BY pattern_id, status, description, action, tickets, path
ORDER BY pattern_id;
