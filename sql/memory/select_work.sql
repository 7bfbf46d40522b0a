-- As `Work`: what each session did on each day, the oldest first.
WITH
    shares AS (SELECT session_id, has_checkout, unnest(shares, max_depth := 2) FROM raw.standing_attributions),
    parts AS (
        SELECT
            session_id,
            list({
                change_id: change_id, title: whole.title, state: whole.state, branch: shares.branch,
                pull_request: whole.pull_request, days: days,
                is_lost: has_checkout AND whole.state = 'unknown' AND len(commits) > 0 AND whole.last_day < $quiet_since
            } ORDER BY days[1], change_id) AS parts
        FROM shares
        JOIN changes AS whole USING (change_id)
        GROUP BY session_id
    )
SELECT
    session_id, file.project, day, agent, machine, coalesce(file.branch, '') AS branch, coalesce(overview, '') AS overview,
    coalesce(first_prompt, '') AS first_prompt, coalesce(is_scripted, false) AS is_scripted,
    coalesce([edit.path FOR edit IN edits IF edit.day = file.day], []) AS paths,
    coalesce([part FOR part IN parts IF list_contains(part.days, file.day)], []) AS changes
FROM raw.session_files AS file
LEFT JOIN raw.standing_footprints USING (session_id)
LEFT JOIN parts USING (session_id)
WHERE day IS NOT NULL
ORDER BY day, ended_at NULLS FIRST, file.path;
