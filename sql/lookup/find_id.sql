-- What an id, or the start of one, can mean. An exact match hides the others.
FROM (
    SELECT DISTINCT 'session' AS noun, session_id AS id FROM raw.session_files
    UNION ALL SELECT 'item', item_id FROM raw.claims
    UNION ALL SELECT 'pattern', pattern_id FROM raw.pattern_files
    UNION ALL SELECT 'ticket', ticket_id FROM raw.standing_filings
    UNION ALL SELECT DISTINCT 'note', note_id FROM raw.notes
)
WHERE starts_with(id, $id)
QUALIFY id = $id OR NOT bool_or(id = $id) OVER ()
ORDER BY id;
