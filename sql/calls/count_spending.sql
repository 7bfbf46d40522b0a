-- For each machine that has ever made a call.
SELECT
    machine,
    round(coalesce(sum(cost_usd) FILTER (day = $today), 0), 6) AS today_usd,
    round(coalesce(sum(cost_usd) FILTER (day > $today::DATE - 30), 0), 6) AS last_30_days_usd,
    round(sum(cost_usd), 6) AS total_usd,
    count(*) AS call_count,
    count(*) FILTER (outcome = 'batched') AS batched_count,
    sum(input_tokens + cache_write_tokens + cache_read_tokens)::BIGINT AS input_tokens,
    sum(output_tokens)::BIGINT AS output_tokens
FROM calls
GROUP BY machine
ORDER BY machine;
