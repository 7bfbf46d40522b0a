-- What was taken from a scripted session's prompt or its failing commands, and is not set aside yet.
SELECT item_id, 'scripted' AS finding, day
FROM raw.items
JOIN raw.sessions USING (path)
WHERE session_id IN (SELECT session_id FROM raw.standing_footprints WHERE is_scripted)
    AND day IS NOT NULL AND NOT is_stated
    AND (author = 'user' OR (model IS NULL AND signature NOT LIKE 'said:%' AND (kind = 'problem' OR is_loose_end)))
    AND item_id NOT IN (SELECT item_id FROM raw.settlements WHERE finding = 'scripted')
ORDER BY item_id;
