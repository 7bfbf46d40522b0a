-- The items of a session, pattern, ticket or span of days, or one item, with all that each led to.
WITH chosen AS (
    SELECT item_id FROM raw.claims WHERE $noun = 'session' AND session_id = $id
    UNION SELECT item_id FROM raw.claims WHERE $noun = 'item' AND item_id = $id
    UNION SELECT item_id FROM pattern_evidence WHERE $noun = 'pattern' AND pattern_id = $id
    UNION SELECT item_id FROM lineage WHERE $noun = 'ticket' AND ticket_id = $id
    UNION SELECT item_id FROM raw.claims WHERE $noun = 'period' AND day BETWEEN $first AND $last
)
SELECT
    items.* EXCLUDE (details),
    claim.details,
    claim.evidence,
    (SELECT nullif(subject, '') FROM raw.standing_settlements AS found WHERE found.item_id = items.item_id) AS finding_subject,
    coalesce((SELECT list_sort(list_distinct(list(ticket_id))) FROM lineage WHERE lineage.item_id = items.item_id), [])
        AS ticket_ids,
    coalesce((SELECT list(pattern_id ORDER BY pattern_id) FROM pattern_evidence AS seen WHERE seen.item_id = items.item_id), [])
        AS pattern_ids
FROM items
JOIN raw.claims AS claim USING (item_id)
WHERE items.item_id IN (FROM chosen)
ORDER BY items.day, claim.path, claim.position;
