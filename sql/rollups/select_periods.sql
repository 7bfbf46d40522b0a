-- Every period that has sessions, with what it holds.
SELECT
    {level: level, start: period_start} AS period,
    {
        session_count: session_count, item_count: item_count, prompt_count: prompt_count,
        tool_call_count: tool_call_count, output_tokens: output_tokens
    } AS counts,
    active_day_count,
    contents,
    projects
FROM raw.periods;
