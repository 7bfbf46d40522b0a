-- Each session and day, oldest first, with the files that it edited. One with no id goes by its path.
SELECT
    if(session_id = 'unknown', path, session_id) AS id,
    path, day, strftime(day, '%G-W%V') AS week, project, agent, machine, analyst, branch, first_prompt,
    overview, goal, strategy, outcome, steps, tickets, started_at, duration_minutes, prompt_count,
    tool_call_count, output_tokens, is_ongoing, is_scripted, files
FROM sessions
LEFT JOIN (SELECT session_id, day, list(path ORDER BY path) AS files FROM edits GROUP BY ALL)
    USING (session_id, day)
ORDER BY day NULLS FIRST, started_at, path;
