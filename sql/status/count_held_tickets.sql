-- An analyst's reasons for review are too many to list.
SELECT state, CASE WHEN state = 'waiting' THEN reason END AS reason, count(*) AS count
FROM tickets
WHERE state IN ('review', 'waiting')
GROUP BY 1, 2
ORDER BY ALL;
