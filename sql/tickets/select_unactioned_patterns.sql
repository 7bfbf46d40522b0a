-- Patterns that have no ticket, or whose friction has stopped.
SELECT
    {
        pattern_id: pattern_id, status: patterns.status, description: patterns.description, action: action,
        signature: signature, origin: coalesce(origin, ''), title: file.title, worth: file.worth,
        friction: file.friction, lines: lines, turn_count: turn_count, outcome: outcome, tickets: file.tickets
    } AS pattern,
    projects,
    ARRAY(SELECT DISTINCT item_id FROM raw.mentions WHERE mentions.path = file.path AND item_id IS NOT NULL ORDER BY ALL)
        AS item_ids
FROM patterns
JOIN raw.pattern_files AS file USING (pattern_id)
LEFT JOIN (SELECT pattern_id, arg_min(item_id, ("at", path, line)) AS origin FROM raw.sightings GROUP BY ALL) USING (pattern_id)
WHERE (patterns.status = 'pattern' AND pattern_id NOT IN (SELECT pattern_id FROM raw.actionings))
    OR (patterns.status = 'actioned' AND outcome.has_stopped)
ORDER BY pattern_id;
