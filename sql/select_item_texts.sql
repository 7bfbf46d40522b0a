SELECT item_id AS id, text FROM raw.items WHERE item_id IN (SELECT unnest(from_json($ids, '["TEXT"]')))
UNION
SELECT note_id, text FROM raw.notes WHERE note_id IN (SELECT unnest(from_json($ids, '["TEXT"]')))
ORDER BY ALL;
