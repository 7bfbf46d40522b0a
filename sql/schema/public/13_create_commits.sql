CREATE VIEW commits AS
SELECT
    session_id,  -- the session that made it, or whose edits it holds
    project,  -- the repository's name
    change_id,  -- the change that it is part of
    made.subject,  -- as it was made
    nullif(made.commit_hash, '') AS commit_hash,  -- as it was made, if known; often short
    nullif(made.landed_hash, '') AS landed_hash,  -- in full, on the default branch
    made.day,  -- of the session's work
    nullif(made.link, '') AS link  -- how it was found there: hash, subject, time, squash or lines
FROM (SELECT session_id, project, change_id, unnest(commits) AS made, generate_subscripts(commits, 1) AS position FROM raw.shares)
ORDER BY made.day, session_id, change_id, position;
