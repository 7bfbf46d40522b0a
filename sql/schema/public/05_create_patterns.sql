CREATE VIEW patterns AS
WITH cases AS MATERIALIZED (SELECT pattern_id, session_id, turns FROM raw.cases)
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
    path,  -- within the archive
    coalesce(nullif(title, ''), description) AS title,  -- a few words
    worth,  -- of acting on it, from 1 to 5
    nullif(friction, '') AS friction,  -- instruction, error, workaround, late_check or lookup, if code counted it
    (coalesce(turns, 0) + count(session_id) FILTER (is_counted IS NULL))::BIGINT
        AS turn_count,  -- that it has cost so far
    lines AS proposed_lines,  -- for an instruction file
    outcome  -- once such a file says it: the sessions with it and in all, before and after, and has_stopped
FROM raw.pattern_files
LEFT JOIN pattern_evidence USING (pattern_id)
LEFT JOIN (
    SELECT pattern_id, session_id, true AS is_counted FROM cases GROUP BY ALL
) USING (pattern_id, session_id)
LEFT JOIN (SELECT pattern_id, sum(turns) AS turns FROM cases GROUP BY ALL) USING (pattern_id)
LEFT JOIN (SELECT pattern_id, arg_max(outcome, day) AS outcome FROM raw.outcomes GROUP BY ALL) USING (pattern_id)
GROUP BY pattern_id, status, description, action, tickets, path, title, worth, friction, turns, lines, outcome
ORDER BY pattern_id;
