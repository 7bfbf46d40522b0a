-- How each pattern stood at the end of each day on which it gained evidence.
WITH seen AS MATERIALIZED (SELECT pattern_id, session_id, project, noticed_on FROM pattern_evidence)
SELECT
    pattern_id,
    days.noticed_on,
    coalesce(nullif(title, ''), description) AS description,
    count(DISTINCT session_id) AS session_count,
    count(DISTINCT project) AS project_count
FROM (SELECT DISTINCT pattern_id, noticed_on FROM seen WHERE noticed_on BETWEEN $first AND $last) AS days
JOIN raw.pattern_files USING (pattern_id)
JOIN seen USING (pattern_id)
WHERE seen.noticed_on <= days.noticed_on
GROUP BY ALL
ORDER BY pattern_id, days.noticed_on;
