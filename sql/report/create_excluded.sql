-- The sessions and projects that `delete_excluded` takes out of a scratch copy.
CREATE TEMPORARY TABLE excluded AS
SELECT path, session_id, day, NULL AS project
FROM raw.sessions
WHERE session_id IN (SELECT unnest($session_ids::TEXT[])) OR project IN (SELECT unnest($projects::TEXT[]))
UNION ALL BY NAME
SELECT unnest($projects::TEXT[]) AS project;
