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
    is_sealed AND (coalesce(contents != coalesce(held, ''), false) OR coalesce(told_from != '' AND seen_at > sealed_at, false))
        AS is_late,  -- since it was sealed, its sessions have changed, or above a day, a merge in it has come to light
    path  -- within the archive
FROM raw.revisions
LEFT JOIN (SELECT level, period_start, contents AS held FROM raw.periods) USING (level, period_start)
LEFT JOIN (
    SELECT level, date_trunc(unit, landed_on)::DATE AS period_start, max(seen_at) AS seen_at
    FROM (
        SELECT share.change_id, share.landed_on, min("at") AS seen_at
        FROM (SELECT "at", unnest(shares) AS share FROM raw.attributions)
        WHERE share.landed_on IS NOT NULL
        GROUP BY ALL
    )
    CROSS JOIN (VALUES ('weekly', 'week'), ('monthly', 'month'), ('annual', 'year')) AS levels (level, unit)
    GROUP BY ALL
) USING (level, period_start)
WHERE path IS NOT NULL
ORDER BY period_start, level;
