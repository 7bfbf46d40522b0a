-- How each pattern stood at the end of each day on which it gained evidence.
WITH
    seen AS (
        SELECT
            pattern_id,
            noticed_on,
            session_id IS NOT NULL AND row_number() OVER (PARTITION BY pattern_id, session_id ORDER BY noticed_on) = 1
                AS is_new_session,
            project IS NOT NULL AND row_number() OVER (PARTITION BY pattern_id, project ORDER BY noticed_on) = 1
                AS is_new_project
        FROM pattern_evidence
        WHERE noticed_on <= $last
    ),
    days AS (
        SELECT
            pattern_id,
            noticed_on,
            (sum(sum(is_new_session::INT)) OVER so_far)::BIGINT AS session_count,
            (sum(sum(is_new_project::INT)) OVER so_far)::BIGINT AS project_count
        FROM seen
        GROUP BY pattern_id, noticed_on
        WINDOW so_far AS (PARTITION BY pattern_id ORDER BY noticed_on)
    )
SELECT pattern_id, noticed_on, coalesce(nullif(title, ''), description) AS description, session_count, project_count
FROM days
JOIN raw.pattern_files USING (pattern_id)
WHERE noticed_on >= $first
ORDER BY pattern_id, noticed_on;
