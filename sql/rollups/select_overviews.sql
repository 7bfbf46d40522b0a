SELECT
    day,
    {
        project: project, session_id: session_id, overview: overview, outcome: experience.outcome,
        is_scripted: session_id IN (SELECT session_id FROM raw.standing_footprints WHERE is_scripted)
    } AS session,
    activity,
    coalesce(tool_call_count, 0) AS tool_call_count
FROM raw.session_files
WHERE day BETWEEN $first AND $last
ORDER BY day, started_at, path;
