SELECT
    day,
    {project: project, session_id: session_id, overview: overview, outcome: experience.outcome} AS session,
    activity,
    coalesce(tool_call_count, 0) AS tool_call_count
FROM raw.session_files
WHERE day BETWEEN $first AND $last
ORDER BY day, started_at, path;
