-- Loose ends, the worthiest first, with the day on which each was resolved or closed. What the repository has
-- settled by now is left out, and so is what triage found not worth anybody's time.
SELECT day, least(resolved_on, closed_on) AS resolved_on, coalesce(original_id, item_id) AS key, project || ': ' || text AS line,
    CASE WHEN finding = 'doubtful' THEN commit[:8] END AS doubt
FROM raw.claims
LEFT JOIN raw.resolutions USING (item_id)
LEFT JOIN raw.closures USING (item_id)
LEFT JOIN raw.repeats USING (item_id)
LEFT JOIN raw.standing_verdicts USING (item_id)
LEFT JOIN raw.standing_settlements USING (item_id)
WHERE is_loose_end AND day BETWEEN $first AND $last AND (is_stated OR action IS DISTINCT FROM 'skip')
    AND is_settled IS NOT true
ORDER BY doubt IS NOT NULL, is_stated DESC, action IS DISTINCT FROM 'file', day DESC, moment;
