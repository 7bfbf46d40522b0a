-- As `Change`s: those that were worked on, landed or closed from `first` to `last`.
WITH
    calls AS (SELECT session_id, coalesce(sum(tool_call_count), 0) AS total FROM raw.sessions GROUP BY session_id),
    parts AS (
        SELECT
            change_id,
            {
                session_id: session_id, days: days, file_count: file_count,
                commit_count: len(commits),
                tool_call_count: total / count(*) OVER (PARTITION BY session_id),
                is_scripted: session_id IN (SELECT session_id FROM raw.standing_footprints WHERE is_scripted)
            } AS work
        FROM raw.shares
        JOIN calls USING (session_id)
    )
SELECT change_id, project, title, state, branch, pull_request, landed_on, closed_on, list(work ORDER BY work.session_id) AS work
FROM changes
JOIN parts USING (change_id)
WHERE first_day <= $last AND greatest(last_day, landed_on, closed_on) >= $first
GROUP BY ALL;
