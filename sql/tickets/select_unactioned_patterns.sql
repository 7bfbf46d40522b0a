SELECT
    {
        pattern_id: pattern_id, status: status, description: description, action: action, signature: signature,
        origin: coalesce(origin, '')
    } AS pattern,
    list_sort(list_distinct(list(project))) AS projects,
    list_sort(list_distinct(list(item_id))) AS item_ids
FROM raw.pattern_files
JOIN pattern_evidence USING (pattern_id)
LEFT JOIN (SELECT pattern_id, arg_min(item_id, ("at", path, line)) AS origin FROM raw.sightings GROUP BY ALL) USING (pattern_id)
WHERE status = 'pattern' AND pattern_id NOT IN (SELECT pattern_id FROM raw.actionings)
GROUP BY ALL
ORDER BY pattern;
