CREATE VIEW calls AS
SELECT
    call_id,  -- also its custom_id in a batch
    min("at") OVER (PARTITION BY call_id) AS started_at,  -- UTC
    day,  -- the local day whose budget paid for it
    machine,  -- that made it
    analyst,  -- claude-api or claude-cli
    judgement,  -- summarize, triage, match, patterns, narrate or classify
    subject,  -- such as a session and day, or a period
    model,  -- as the setting names it
    outcome,  -- answered, refused, unusable or failed; started or batched until that is known
    cost_usd,  -- at list prices; the most that it could be, where the usage is unknown
    input_tokens,  -- those that the cache neither held nor took
    cache_write_tokens,  -- input that the cache took
    cache_read_tokens,  -- input that the cache held
    output_tokens,  -- thinking included
    nullif(batch_id, '') AS batch_id,  -- NULL for a call that was made directly
    nullif(error, '') AS error  -- why it was not answered
FROM raw.calls
QUALIFY row_number() OVER (
    PARTITION BY call_id ORDER BY outcome IN ('started', 'batched'), batch_id DESC, path DESC, line DESC
) = 1
ORDER BY started_at, call_id;
