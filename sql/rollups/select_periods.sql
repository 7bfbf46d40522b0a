-- Every period that has sessions or a rollup, with its latest revision.
SELECT
    {level: level, start: period_start} AS period,
    {
        session_count: coalesce(held.session_count, 0),
        item_count: coalesce(held.item_count, 0),
        prompt_count: coalesce(held.prompt_count, 0),
        tool_call_count: coalesce(held.tool_call_count, 0),
        output_tokens: coalesce(held.output_tokens, 0)
    } AS counts,
    coalesce(active_day_count, 0) AS active_day_count,
    coalesce(held.contents, '') AS contents,
    coalesce(revision, 0) AS revision,
    path,
    inputs,
    built.contents AS built_from,
    coalesce(is_sealed, false) AS is_sealed,
    coalesce(held.projects, []) AS projects
FROM raw.periods AS held
FULL JOIN raw.revisions AS built USING (level, period_start);
