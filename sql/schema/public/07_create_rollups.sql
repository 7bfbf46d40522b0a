CREATE VIEW rollups AS
SELECT
    level,  -- daily, weekly, monthly or annual
    period_start,  -- its first day
    period,  -- 2026-03-02, 2026-W10, 2026-03 or 2026
    revision,  -- from 1; each restatement adds one
    session_count,  -- distinct session ids
    item_count,  -- items claimed in the period
    prompt_count,  -- summed over its sessions
    tool_call_count,  -- summed over its sessions
    output_tokens,  -- summed over its sessions
    activity,  -- the mean of its sessions, weighted by their tool calls
    projects,  -- busiest first
    sealed_at,  -- UTC; NULL while it is open
    is_sealed AND coalesce(contents != coalesce(held, ''), false) AS is_late,  -- its sessions have changed since it was sealed
    path  -- within the archive
FROM raw.revisions
LEFT JOIN (SELECT level, period_start, contents AS held FROM raw.periods) USING (level, period_start)
WHERE path IS NOT NULL
ORDER BY period_start, level;
