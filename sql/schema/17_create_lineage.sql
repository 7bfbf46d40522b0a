CREATE VIEW lineage AS
WITH
    members AS (
        SELECT item_id, coalesce(original_id, item_id) AS original_id
        FROM raw.claims
        LEFT JOIN raw.repeats USING (item_id)
    ),
    themes AS (SELECT item_id, min(pattern_id) AS pattern_id FROM raw.sightings GROUP BY item_id)
SELECT
    ticket_id,  -- the ticket
    pattern_id,  -- the pattern that the item is evidence of, if any
    evidence.item_id,  -- its source, or an item that says the same
    session_id,  -- that item's session
    transcript,  -- a path on the capturing machine, or within the archive for a summary without one
    first_line,  -- from 1
    last_line,  -- inclusive
    quote  -- words from those lines, redacted
FROM tickets
JOIN members AS source ON source.item_id = tickets.source_id
JOIN members AS same USING (original_id)
JOIN evidence ON evidence.item_id = same.item_id
LEFT JOIN themes ON themes.item_id = same.item_id
ORDER BY ALL;
