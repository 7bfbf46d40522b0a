SELECT day, project, session_id, prompt_count, tool_call_count, overview FROM sessions WHERE day BETWEEN $first AND $last;
