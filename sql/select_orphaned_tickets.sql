-- Filed tickets whose item is no longer in its session's file, as after a person reworded it.
SELECT DISTINCT session_id, type, ticket_id
FROM tickets
JOIN raw.verdicts ON item_id = source_id
WHERE state = 'filed' AND source_id NOT IN (SELECT item_id FROM raw.items)
ORDER BY ALL;
