SELECT session_id, min(project) AS project FROM raw.sessions GROUP BY session_id;
