-- Internal. Every period that has sessions, with its counts and a hash of what it holds.
CREATE VIEW raw.periods AS
SELECT
    level,
    date_trunc(unit, day)::DATE AS period_start,
    count(DISTINCT session_id) AS session_count,
    count(DISTINCT day) AS active_day_count,
    list(DISTINCT project) AS projects,
    coalesce(sum(items.item_count), 0)::BIGINT AS item_count,
    coalesce(sum(prompt_count), 0)::BIGINT AS prompt_count,
    coalesce(sum(tool_call_count), 0)::BIGINT AS tool_call_count,
    coalesce(sum(output_tokens), 0)::BIGINT AS output_tokens,
    md5(string_agg(contents, '' ORDER BY contents))[:12] AS contents
FROM raw.session_files
LEFT JOIN (SELECT path, count(*) AS item_count FROM raw.items GROUP BY path) AS items USING (path)
CROSS JOIN (VALUES ('daily', 'day'), ('weekly', 'week'), ('monthly', 'month'), ('annual', 'year')) AS levels (level, unit)
WHERE day IS NOT NULL
GROUP BY level, period_start;
