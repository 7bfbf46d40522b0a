-- Tool calls, split by their sessions' kinds of work. Unlike sessions, they add up over days.
-- The busiest project comes first.
WITH
    chosen AS (
        SELECT *, count(DISTINCT session_id) OVER (PARTITION BY project) AS session_count
        FROM raw.session_files
        WHERE day BETWEEN $first AND $last
    ),
    parts AS (
        UNPIVOT (SELECT path, activity.* FROM chosen) ON COLUMNS(* EXCLUDE path) INTO NAME series VALUE strength
    ),
    shares AS (
        SELECT path, series, strength / sum(strength) OVER (PARTITION BY path) AS share
        FROM parts
        WHERE strength > 0 AND isfinite(strength)
    )
SELECT
    project, session_count, day, coalesce(series, 'other') AS series,
    sum(tool_call_count * coalesce(share, 1)) AS amount
FROM chosen
LEFT JOIN shares USING (path)
WHERE tool_call_count > 0
GROUP BY ALL
ORDER BY session_count DESC, project, day, series;
