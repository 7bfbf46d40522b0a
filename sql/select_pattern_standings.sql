SELECT
    path,
    {first_seen: first_seen, last_seen: last_seen, session_count: session_count, projects: projects} AS standing,
    coalesce(mentions, []) AS mentions
FROM patterns
LEFT JOIN (
    SELECT
        pattern_id,
        list(
            {day: day, project: project, session_id: session_id, text: text, item_id: item_id}
            ORDER BY day, project, session_id, item_id
        ) AS mentions
    FROM pattern_evidence
    WHERE item_id IS NOT NULL
    GROUP BY pattern_id
) USING (pattern_id);
