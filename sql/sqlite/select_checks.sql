-- SQLite. The checks of each project's last 30 days of work, the oldest first.
SELECT project, session_id, position, day, purpose, name, line, has_passed
FROM (SELECT *, max(day) OVER (PARTITION BY project) AS last_day FROM checks JOIN digests USING (session_id))
WHERE day >= date(last_day, '-30 days')
ORDER BY day, session_id, position;
