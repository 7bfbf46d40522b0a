-- The sessions behind a path, a commit or a pull request, newest first, each with its matching commits.
WITH found AS (
    SELECT session_id, project, day, NULL AS change_id, NULL AS subject FROM edits
    WHERE path = $path OR starts_with(path, $path || '/') OR ($is_loose AND ends_with(path, '/' || $path))
    UNION ALL
    SELECT session_id, project, day, change_id, subject FROM commits
    WHERE len(list_filter($hashes::TEXT[], lambda given:
        starts_with(landed_hash, given) OR starts_with(commit_hash, given) OR starts_with(given, commit_hash)
    )) > 0
    OR change_id IN (SELECT change_id FROM raw.shares WHERE pull_request = $pull_request)
    UNION ALL
    SELECT session_id, project, unnest(days), change_id, NULL FROM raw.shares
    WHERE pull_request = $pull_request OR ($is_landing AND starts_with(landed_hash, ($hashes::TEXT[])[1]))
)
SELECT
    session_id, list(DISTINCT day) AS days, list_distinct(list(change_id)) AS change_ids, list_distinct(list(subject)) AS subjects
FROM found
WHERE $project IS NULL OR project = $project
GROUP BY session_id
ORDER BY max(day) DESC, session_id;
