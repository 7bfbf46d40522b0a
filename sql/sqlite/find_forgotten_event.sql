-- SQLite: whether any of these events belongs to one of these sessions.
SELECT 1
FROM seen
WHERE event IN (SELECT value FROM json_each(?))
    AND digest IN (SELECT number FROM digests WHERE session_id IN (SELECT value FROM json_each(?)))
LIMIT 1;
