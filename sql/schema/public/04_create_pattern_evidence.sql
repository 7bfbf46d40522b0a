CREATE VIEW pattern_evidence AS
SELECT
    pattern_id,  -- the pattern
    item_id,  -- NULL for a case that code counted, or a line that a person or another tool wrote
    session_id,  -- where it was seen
    day,  -- when
    project,  -- in which project
    text,  -- what was seen
    noticed_on,  -- the day on which it was recognised as evidence
    coalesce(status = 'resolved' AND is_later, false) AS is_recurrence  -- it is from after the pattern was resolved
FROM (
    SELECT
        pattern_id, item_id, claim.session_id, claim.day, claim.project, claim.text, status,
        coalesce(min(noticed_on), claim.day) AS noticed_on,
        -- Of a summary that has no time, only what was not known when the pattern was resolved.
        bool_and(coalesce(
            ended_at > resolved_at, claim.day > resolved_on OR (claim.day = resolved_on AND "at" > resolved_at)
        )) AS is_later
    FROM raw.mentions
    JOIN raw.pattern_files USING (pattern_id, path)
    JOIN raw.claims AS claim USING (item_id)
    LEFT JOIN raw.sightings USING (pattern_id, item_id)
    GROUP BY pattern_id, item_id, claim.session_id, claim.day, claim.project, claim.text, status
    UNION ALL
    SELECT pattern_id, NULL, session_id, day, current_project, text, status, day, day > resolved_on
    FROM raw.mentions
    JOIN raw.pattern_files USING (pattern_id, path)
    WHERE item_id IS NULL
)
ORDER BY pattern_id, day, project, session_id, item_id, text;
