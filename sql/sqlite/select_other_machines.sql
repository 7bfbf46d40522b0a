-- SQLite. The other machines that captured sessions, of one project if it is given, whose digests are not here.
SELECT DISTINCT machine
FROM texts
JOIN documents USING (number)
WHERE noun = 'session' AND machine != ?1 AND (?2 IS NULL OR projects = char(10) || ?2 || char(10))
    AND session_id NOT IN (SELECT session_id FROM digests)
ORDER BY machine;
