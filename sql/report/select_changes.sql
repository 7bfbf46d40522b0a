-- Every change with its commits, by the last day on which something happened to it, oldest first.
-- `repository` is its pull request's on GitHub. What a session saw comes first, as a remote may be a fork.
WITH
    remotes AS (
        SELECT project, min(remote[len('github.com/') + 1:]) AS remote
        FROM raw.namings
        WHERE remote LIKE 'github.com/%'
        GROUP BY project
    ),
    seen AS (
        SELECT
            current_project AS project, request.number AS pull_request,
            mode(request.repository) AS repository
        FROM (SELECT current_project, unnest(pull_requests) AS request FROM raw.standing_footprints)
        WHERE request.is_here AND request.repository != ''
        GROUP BY ALL
    ),
    made AS (
        SELECT
            change_id,
            list({session_id: session_id, subject: subject, hash: commit_hash, landed_hash: landed_hash})
                AS commits
        FROM commits
        GROUP BY change_id
    )
SELECT
    change_id AS id, project, title, branch, pull_request,
    if(reverted_by IS NULL, state, 'reverted') AS state,
    first_day, last_day, greatest(last_day, landed_on, closed_on) AS day, strftime(day, '%G-W%V') AS week,
    session_ids, issues, landed_on, landed_hash, release, closed_on, reverted_by, commits,
    if(remote IS NULL, NULL, coalesce(repository, remote)) AS repository
FROM changes
LEFT JOIN made USING (change_id)
LEFT JOIN remotes USING (project)
LEFT JOIN seen USING (project, pull_request)
ORDER BY day, first_day, pull_request, change_id;
