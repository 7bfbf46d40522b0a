SELECT day, project, session_id, overview FROM sessions WHERE day IS NOT NULL;
