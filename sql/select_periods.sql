-- Every period that has sessions or a rollup.
SELECT
    {level: level, start: period_start} AS period,
    {
        session_count: coalesce(period.session_count, 0),
        item_count: coalesce(period.item_count, 0),
        prompt_count: coalesce(period.prompt_count, 0),
        tool_call_count: coalesce(period.tool_call_count, 0),
        output_tokens: coalesce(period.output_tokens, 0)
    } AS counts,
    coalesce(active_day_count, 0) AS active_day_count,
    coalesce(period.contents, '') AS contents,
    coalesce(revision, 0) AS revision,
    path,
    inputs,
    coalesce(is_sealed, false) AS is_sealed,
    coalesce(is_late, false) AS is_late
FROM raw.periods AS period
FULL JOIN raw.revisions USING (level, period_start);
