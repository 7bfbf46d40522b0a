CREATE VIEW releases AS
SELECT
    current_project AS project,  -- the repository's name
    tag,  -- such as v1.2.0
    min(day) AS day,  -- on which it was tagged, or reached the default branch if that was later
    min(hash) AS commit_hash  -- in full
FROM raw.releases
GROUP BY current_project, tag
ORDER BY day, project, tag;
