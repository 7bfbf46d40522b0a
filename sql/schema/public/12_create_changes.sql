CREATE VIEW changes AS
SELECT
    change_id,  -- from its project and its pull request, branch or session
    min(project) AS project,  -- the repository's name
    coalesce(
        nullif(first(title ORDER BY title_rank DESC, days[1], session_id), ''),
        'Work on ' || nullif(max(shares.branch), ''),
        'Pull request #' || max(pull_request),
        'Untitled'
    ) AS title,  -- its pull request's, or else the subject of its main commit
    nullif(max(shares.branch), '') AS branch,  -- where the work was done
    max(pull_request) AS pull_request,  -- its number
    CASE
        WHEN max(reverted_by) != '' THEN 'closed'
        ELSE arg_max(state, list_position(['unknown', 'open', 'closed', 'merged'], state))
    END AS state,  -- merged, open, closed (unmerged or reverted) or unknown
    min(days[1]) AS first_day,  -- of its sessions
    max(days[-1]) AS last_day,  -- of its sessions
    count(*) AS session_count,  -- distinct sessions, scripted ones included
    count(*) FILTER (is_scripted) AS scripted_count,  -- those that are scripted, such as reviews
    list(session_id ORDER BY days[1], session_id) AS session_ids,  -- oldest first
    list_sort(list_distinct(flatten(list(issues)))) AS issues,  -- the numbers that its commits close or name
    max(landed_on) AS landed_on,  -- the local day on which it reached the default branch
    nullif(arg_max(landed_hash, (landed_on, landed_hash)) FILTER (landed_on IS NOT NULL), '')
        AS landed_hash,  -- the merge, the squash or its last commit there
    nullif(max(release), '') AS release,  -- the first version's tag that holds it
    max(closed_on) AS closed_on,  -- the day on which it was closed unmerged, or reverted
    nullif(max(reverted_by), '') AS reverted_by  -- the commit that took it back
FROM raw.shares
LEFT JOIN (SELECT session_id, is_scripted FROM raw.standing_footprints) USING (session_id)
GROUP BY change_id
ORDER BY first_day, project, change_id;
