-- When the session of each problem ended, in UTC, or else its day.
SELECT item_id, coalesce(ended_at, day + INTERVAL 1 DAY) AS ended_at
FROM raw.claims
WHERE kind = 'problem' AND day IS NOT NULL;
