SELECT day, {project: project, session_id: session_id, overview: overview, outcome: outcome} AS session
FROM sessions
WHERE day BETWEEN $first AND $last
ORDER BY day, started_at, path;
