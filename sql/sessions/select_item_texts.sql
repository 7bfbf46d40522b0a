-- An entry has its first item's id, and may be shown in the words of any that repeats it.
FROM (
    SELECT item_id AS id, text FROM raw.items
    UNION SELECT original_id, text FROM raw.repeats JOIN raw.items USING (item_id)
    UNION SELECT pattern_id, description FROM raw.pattern_files
    UNION SELECT note_id, text FROM raw.notes
)
WHERE id IN (SELECT unnest(from_json($ids, '["TEXT"]')))
ORDER BY ALL;
