-- In the shape of items: the cases of patterns that code counted, and that no item tells of.
SELECT
    file.path, 'case' AS kind, text, [pattern_id] AS patterns,
    [{transcript: transcript, first_line: first_line, quote: quote}] AS evidence
FROM raw.cases
JOIN raw.session_files AS file USING (session_id, day)
WHERE (pattern_id, session_id, day) IN (
    SELECT (pattern_id, session_id, day) FROM raw.mentions WHERE item_id IS NULL
)
ORDER BY file.path, first_line, pattern_id, text;
