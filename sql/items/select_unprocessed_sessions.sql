-- Sessions with an item that has no verdict for its present tag, or whose flag does not say so yet.
WITH
    untriaged AS (
        SELECT path, list(item_id) AS item_ids
        FROM raw.claims
        ANTI JOIN raw.standing_verdicts AS verdict
            ON verdict.item_id = claims.item_id AND was_resolved IS NOT DISTINCT FROM is_resolved
        GROUP BY path
    ),
    -- Where we set the flag ourselves, it does not mean that another tool filed the tickets.
    triaged AS (SELECT DISTINCT session_id FROM raw.verdicts WHERE analyst != '')
SELECT
    path,
    session_id,
    analyst IS NOT NULL AS is_ours,
    day,
    project,
    is_processed,
    is_processed AND analyst IS NULL AND session_id NOT IN (FROM triaged) AS has_arrived_processed,
    coalesce(item_ids, []) AS item_ids
FROM raw.session_files
LEFT JOIN untriaged USING (path)
WHERE day IS NOT NULL AND (item_ids IS NOT NULL OR NOT is_processed)
ORDER BY day, path;
