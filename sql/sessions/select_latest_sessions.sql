SELECT session_id, day, project, is_scripted, tool_call_count FROM sessions WHERE day IS NOT NULL ORDER BY day DESC, ended_at DESC;
