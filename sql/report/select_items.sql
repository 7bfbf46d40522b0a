-- Every item, with what became of it. `path` is its session's file.
SELECT
    item_id AS id, claim.path, items.kind, items.text, items.author, is_open, claim.is_loose_end,
    claim.details, claim.evidence, verdict, verdict_reason, is_remembered, repeats, resolved_by,
    finding, finding_commit, tickets, patterns
FROM items
JOIN raw.claims AS claim USING (item_id)
LEFT JOIN (SELECT item_id, list_sort(list(DISTINCT ticket_id)) AS tickets FROM lineage GROUP BY ALL)
    USING (item_id)
LEFT JOIN (SELECT item_id, list_sort(list(DISTINCT pattern_id)) AS patterns FROM pattern_evidence GROUP BY ALL)
    USING (item_id)
ORDER BY claim.path, claim.position;
