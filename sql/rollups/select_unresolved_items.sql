-- Loose ends, those that a summary states first, with the day on which each was resolved or closed.
SELECT day, least(resolved_on, closed_on) AS resolved_on, coalesce(original_id, item_id) AS key, project || ': ' || text AS line
FROM raw.claims
LEFT JOIN raw.resolutions USING (item_id)
LEFT JOIN raw.closures USING (item_id)
LEFT JOIN raw.repeats USING (item_id)
WHERE is_loose_end AND day BETWEEN $first AND $last
ORDER BY is_stated DESC, day DESC, moment;
