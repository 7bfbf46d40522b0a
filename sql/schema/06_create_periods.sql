-- In whole numbers, since a sum of floats depends on its order.
CREATE MACRO weighted_share(share, calls) AS
round(sum((100 * share)::INT * (1 + coalesce(calls, 0))) / sum(1 + coalesce(calls, 0)) FILTER (share IS NOT NULL)) / 100;

-- Internal. Every period that has sessions, with its counts and a hash of what it holds.
CREATE VIEW raw.periods AS
SELECT
    level,
    date_trunc(unit, day)::DATE AS period_start,
    count(DISTINCT session_id) AS session_count,
    count(DISTINCT day) AS active_day_count,
    coalesce(sum(items.item_count), 0)::BIGINT AS item_count,
    coalesce(sum(prompt_count), 0)::BIGINT AS prompt_count,
    coalesce(sum(tool_call_count), 0)::BIGINT AS tool_call_count,
    coalesce(sum(output_tokens), 0)::BIGINT AS output_tokens,
    CASE WHEN count(activity) > 0 THEN {
        building: weighted_share(activity.building, tool_call_count),
        fixing: weighted_share(activity.fixing, tool_call_count),
        configuring: weighted_share(activity.configuring, tool_call_count),
        exploring: weighted_share(activity.exploring, tool_call_count),
        refactoring: weighted_share(activity.refactoring, tool_call_count),
        reviewing: weighted_share(activity.reviewing, tool_call_count),
        testing: weighted_share(activity.testing, tool_call_count),
        documenting: weighted_share(activity.documenting, tool_call_count)
    } END AS activity,
    md5(string_agg(contents, '' ORDER BY contents))[:12] AS contents
FROM raw.session_files
LEFT JOIN (SELECT path, count(*) AS item_count FROM raw.items GROUP BY path) AS items USING (path)
CROSS JOIN (VALUES ('daily', 'day'), ('weekly', 'week'), ('monthly', 'month'), ('annual', 'year')) AS levels (level, unit)
WHERE day IS NOT NULL
GROUP BY level, period_start;
