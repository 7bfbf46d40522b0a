-- SQLite. A session's overview of the day that is nearest to this one.
SELECT text, machine
FROM documents
JOIN texts USING (number)
WHERE session_id = ?1 AND noun = 'session'
ORDER BY abs(julianday(day) - julianday(?2))
LIMIT 1;
