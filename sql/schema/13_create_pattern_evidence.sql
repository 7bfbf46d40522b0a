CREATE VIEW pattern_evidence AS
SELECT
    pattern_id,  -- the pattern
    item_id,  -- NULL for a line that a person or another tool wrote in the pattern's file
    session_id,  -- where it was seen
    day,  -- when
    project,  -- in which project
    text,  -- what was seen
    noticed_on  -- the day on which it was recognised as evidence
FROM (
    SELECT pattern_id, item_id, session_id, day, project, text, min(noticed_on) AS noticed_on
    FROM raw.sightings
    JOIN raw.claims USING (item_id)
    GROUP BY ALL
    UNION ALL
    SELECT pattern_id, NULL, session_id, day, project, text, day FROM raw.mentions
)
ORDER BY pattern_id, day, project, session_id, item_id, text;
