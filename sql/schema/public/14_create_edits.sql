CREATE VIEW edits AS
SELECT
    session_id,  -- the session that edited it
    edit.day,  -- in the archive's time zone
    project,  -- the repository's name
    edit.path  -- within the repository
FROM (SELECT session_id, unnest(edits) AS edit FROM raw.standing_footprints)
JOIN (SELECT session_id, min(project) AS project FROM raw.sessions GROUP BY session_id) USING (session_id)
ORDER BY edit.day, session_id, edit.path;
