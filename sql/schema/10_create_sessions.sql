CREATE VIEW sessions AS
SELECT
    session_id,  -- the agent's own id
    day,  -- in the archive's time zone; NULL if a file does not say
    project,  -- the repository's name
    agent,  -- claude-code or codex
    machine,  -- where it was captured
    analyst,  -- who summarized it; NULL for a file from a person or another tool
    overview,  -- what was asked and done
    prompt_count,  -- prompts that the user typed
    tool_call_count,  -- subagents included, each call once
    output_tokens,  -- subagents included, each message once
    message_count,  -- prompts and replies of the main thread
    duration_minutes,  -- without pauses of over half an hour
    started_at,  -- UTC
    ended_at,  -- UTC
    branch,  -- the last git branch
    first_prompt,  -- the day's first, shortened
    tickets,  -- ids that its summary lists
    is_processed,  -- every item has a verdict
    path  -- within the archive
FROM raw.session_files
ORDER BY day, started_at, path;
