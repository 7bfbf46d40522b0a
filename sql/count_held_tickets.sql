SELECT state, reason, count(*) AS count FROM tickets WHERE state IN ('review', 'waiting') GROUP BY ALL ORDER BY ALL;
