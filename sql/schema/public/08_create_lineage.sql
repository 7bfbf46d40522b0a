CREATE VIEW lineage AS
WITH
    members AS MATERIALIZED (SELECT item_id, key FROM raw.members),
    told AS (SELECT ticket_id, unnest([source_id] || item_ids) AS item_id FROM raw.standing_filings),
    causes AS (
        SELECT ticket_id, same.item_id FROM told JOIN members USING (item_id) JOIN members AS same USING (key)
        UNION
        SELECT ticket_id, sighting.item_id FROM told JOIN raw.sightings AS sighting ON pattern_id = told.item_id
    ),
    themes AS (SELECT item_id, min(pattern_id) AS pattern_id FROM raw.sightings GROUP BY item_id)
SELECT
    ticket_id,  -- the ticket
    pattern_id,  -- the pattern that the item is evidence of, if any
    item_id,  -- an item that it tells of, or one that says the same; NULL for a case that code counted
    session_id,  -- that item's session
    transcript,  -- a path on the capturing machine, or within the archive for a summary without one
    first_line,  -- from 1
    last_line,  -- inclusive
    quote  -- words from those lines, redacted
FROM (
    FROM causes JOIN evidence USING (item_id) LEFT JOIN themes USING (item_id)
    UNION ALL BY NAME
    SELECT DISTINCT ticket_id, pattern_id, session_id, transcript, first_line, first_line AS last_line, quote
    FROM told
    JOIN raw.cases ON pattern_id = told.item_id
    WHERE (pattern_id, session_id, day) IN (
        SELECT (pattern_id, session_id, day) FROM raw.mentions WHERE item_id IS NULL
    )
)
ORDER BY ALL;
