SELECT
    {pattern_id: pattern_id, status: status, description: description, action: action, signature: signature} AS pattern,
    list_sort(list_distinct(list(project))) AS projects,
    list_sort(list_distinct(list(item_id))) AS item_ids
FROM raw.pattern_files
JOIN pattern_evidence USING (pattern_id)
WHERE status = 'pattern' AND pattern_id NOT IN (SELECT pattern_id FROM raw.actionings)
GROUP BY ALL
ORDER BY pattern;
