-- How model calls have named the days of forgotten sessions.
SELECT DISTINCT subject
FROM raw.calls
WHERE judgement = 'summarize' AND subject[:-12] IN (SELECT session_id FROM raw.tombstones);
