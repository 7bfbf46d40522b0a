CREATE VIEW sessions AS
SELECT
    session_id,  -- the agent's own id
    day,  -- in the archive's time zone; NULL if a file does not say
    project,  -- the repository's name
    agent,  -- claude-code, codex, copilot-cli, gemini-cli, opencode or pi
    machine,  -- where it was captured
    analyst,  -- who summarized it; NULL for a file from a person or another tool
    model,  -- the model that did; NULL if none was asked
    prompt_version,  -- a hash of the prompt and its schema
    overview,  -- what was asked and done
    experience.goal,  -- what the user wanted; NULL without a model
    experience.strategy,  -- how the agent went about it
    experience.outcome,  -- success, partial, failure or abandoned
    experience.steps,  -- a short trajectory
    activity,  -- eight parts from 0 to 1, such as activity.fixing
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
    is_ongoing,  -- captured while it went on; its loose ends and experience are still to come
    is_processed,  -- every item has a verdict
    path,  -- within the archive
    coalesce(is_scripted, false) AS is_scripted  -- a program started it or wrote its prompt, as for a review bot
FROM raw.session_files
LEFT JOIN (SELECT session_id, is_scripted FROM raw.standing_footprints) USING (session_id)
ORDER BY day, started_at, path;
