-- The newest ids that start so, of these nouns.
SELECT id, any_value(about) AS about
FROM (
    SELECT 'session' AS noun, session_id AS id, day, overview AS about FROM raw.sessions
    UNION ALL SELECT 'item', item_id, day, text FROM raw.items JOIN raw.sessions USING (path)
    UNION ALL SELECT 'pattern', pattern_id, current_date, description FROM raw.patterns
    UNION ALL SELECT if(state = 'filed', 'ticket', 'candidate'), ticket_id, last_seen, title FROM tickets
    UNION ALL SELECT 'note', note_id, day, text FROM raw.notes
    UNION ALL SELECT 'period', period, period_start, level FROM raw.rollups
    UNION ALL SELECT 'project', project, day, '' FROM raw.sessions
)
WHERE list_contains($nouns::TEXT[], noun) AND starts_with(id, $start)
GROUP BY id
ORDER BY max(day) DESC, id
LIMIT 200;
