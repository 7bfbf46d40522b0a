-- What came of a session, as a tombstone. What the host has settled is not followed again: the patterns
-- and tickets that it led to have been written anew since.
WITH
    own AS (
        SELECT item_id FROM raw.items JOIN raw.sessions USING (path) WHERE session_id = $session_id
        UNION SELECT item_id FROM raw.verdicts WHERE session_id = $session_id
        UNION SELECT item_id FROM raw.mentions WHERE session_id = $session_id AND item_id IS NOT NULL
        UNION SELECT occurrence_id FROM raw.occurrences WHERE session_id = $session_id
        UNION SELECT unnest(item_ids) FROM raw.tombstones WHERE session_id = $session_id
    ),
    fresh AS (FROM own EXCEPT SELECT unnest(item_ids) FROM raw.tombstones WHERE is_settled),
    seen AS (
        SELECT pattern_id, item_id, noticed_on, noticed_on = min(noticed_on) OVER (PARTITION BY pattern_id) AS is_first
        FROM raw.sightings
    ),
    -- A pattern is worded once, from the evidence that it is found with.
    worded AS (
        SELECT pattern_id FROM seen WHERE is_first AND item_id IN (FROM fresh)
        UNION
        SELECT pattern_id FROM raw.mentions
        WHERE session_id = $session_id AND (item_id IS NULL OR item_id NOT IN (SELECT item_id FROM seen))
    ),
    causes AS (FROM fresh UNION FROM worded UNION SELECT pattern_id FROM seen WHERE item_id IN (FROM fresh)),
    days AS (
        SELECT day FROM raw.sessions WHERE session_id = $session_id
        -- A change can have its title from this session, in the rollup of any day that it was worked on or ended.
        UNION SELECT unnest(days || [landed_on, closed_on]) FROM raw.shares
        WHERE change_id IN (SELECT change_id FROM raw.shares WHERE session_id = $session_id AND title != '')
        UNION SELECT noticed_on FROM seen WHERE pattern_id IN (FROM worded)
        UNION SELECT day FROM raw.mentions WHERE item_id IS NULL AND pattern_id IN (FROM worded)
    ),
    told AS (SELECT ticket_id, unnest([source_id] || item_ids) AS cause FROM raw.filings)
SELECT
    $session_id AS session_id,
    ARRAY(FROM own ORDER BY ALL) AS item_ids,
    ARRAY(FROM days WHERE day IS NOT NULL ORDER BY ALL) AS days,
    ARRAY(FROM worded ORDER BY ALL) AS pattern_ids,
    ARRAY(SELECT DISTINCT ticket_id FROM told WHERE cause IN (FROM causes) ORDER BY ALL) AS ticket_ids;
