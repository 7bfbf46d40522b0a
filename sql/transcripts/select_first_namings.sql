-- When each project was first seen in a folder, and a few commits that it has had.
SELECT
    project, root, epoch(min("at"))::BIGINT AS named_at,
    ARRAY(SELECT DISTINCT landed_hash FROM raw.shares WHERE shares.project = namings.project AND landed_hash != '' LIMIT 3) AS commits
FROM raw.namings
GROUP BY project, root;
