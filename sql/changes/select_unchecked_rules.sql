-- What is taken for the user's word, and was stored before evidence had a time.
SELECT item_id, session_id, day, evidence
FROM raw.items
JOIN raw.sessions USING (path)
ANTI JOIN raw.settlements USING (item_id)
WHERE author = 'user' AND kind IN ('workflow', 'decision') AND NOT is_stated AND said_at IS NULL AND day IS NOT NULL
    AND len(evidence) > 0;
