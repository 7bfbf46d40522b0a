-- As `Statement`s. One that spans projects has none, and waits for a person. One of the offline analyst's says
-- no more than its items do.
SELECT
    pattern_id AS id,
    pattern_id AS key,
    CASE WHEN count(DISTINCT seen.project) = 1 THEN min(seen.project) ELSE '' END AS project,
    'pattern' AS kind,
    description AS text,
    max(seen.day) AS day,
    'analyst' AS author,
    list_sort(list_distinct(list(session_id))) AS session_ids,
    status IN ('pattern', 'actioned') AND file.signature = '' AND friction NOT IN ('error', 'lookup')
        AND count(DISTINCT seen.project) = 1 AS is_remembered,
    coalesce(mode(nullif(topic, '') ORDER BY item_id), '') AS topic,
    CASE WHEN action != '' THEN [['Action', action]] ELSE [] END AS details,
    [min(seen.text)] AS quotes
FROM raw.pattern_files AS file
JOIN pattern_evidence AS seen USING (pattern_id)
LEFT JOIN raw.items USING (item_id)
GROUP BY pattern_id, description, status, file.signature, action, friction
ORDER BY pattern_id;
