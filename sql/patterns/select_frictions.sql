-- Each occurrence of the frictions that have new ones, with the item that says the same and the pattern of either.
WITH
    sighted AS (SELECT item_id, max(pattern_id) AS pattern_id FROM raw.sightings GROUP BY item_id),
    twins AS (
        SELECT occurrence_id, min(item_id) AS item_id
        FROM raw.standing_occurrences AS one
        JOIN raw.claims AS claim USING (session_id, day)
        WHERE CASE one.kind
            WHEN 'instruction' THEN claim.author = 'user' AND list_contains([e.first_line FOR e IN evidence], one.first_line)
                AND len([e FOR e IN evidence IF contains(e.quote, one.quote) OR contains(one.quote, e.quote)]) > 0
            WHEN 'error' THEN claim.kind = 'problem' AND (
                claim.signature = nullif(one.signature, '') OR list_contains([e.first_line FOR e IN evidence], one.first_line)
            )
        END
        GROUP BY occurrence_id
    )
SELECT
    struct_pack(*COLUMNS(['occurrence_id', 'session_id', 'project', 'day', 'kind', 'key', 'text', 'transcript', 'first_line',
        'quote', 'turns', 'remedy', 'signature'])) AS occurrence,
    twin_id,
    is_new,
    pattern_id
FROM (
    SELECT
        one.*, twins.item_id AS twin_id, own.item_id IS NULL AS is_new,
        coalesce(nullif(own.pattern_id, ''), other.pattern_id, '') AS pattern_id
    FROM raw.standing_occurrences AS one
    LEFT JOIN twins USING (occurrence_id)
    LEFT JOIN sighted AS own ON own.item_id = occurrence_id
    LEFT JOIN sighted AS other ON other.item_id = twins.item_id
    QUALIFY bool_or(is_new) OVER (PARTITION BY key)
)
ORDER BY day, session_id, occurrence_id;
