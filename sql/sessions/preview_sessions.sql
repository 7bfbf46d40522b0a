SELECT day, project, session_id[:8] AS session, overview FROM sessions WHERE day BETWEEN $first AND $last;
