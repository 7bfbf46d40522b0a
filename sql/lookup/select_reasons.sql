-- The items of these sessions that say why: decisions, causes, and commits that give a reason.
SELECT items.* EXCLUDE (details), claim.details, claim.evidence, subject AS finding_subject
FROM items
JOIN raw.claims AS claim USING (item_id)
LEFT JOIN (SELECT item_id, subject FROM raw.standing_settlements) USING (item_id)
WHERE list_contains($ids::TEXT[], items.session_id) AND finding IS DISTINCT FROM 'scripted' AND NOT items.is_hearsay
    AND (items.kind = 'decision' OR list_has_any(map_keys(items.details), ['Rationale', 'Root cause'])
        OR items.text LIKE 'Committed: %' OR items.text LIKE 'Root cause: %')
ORDER BY items.day, claim.path, claim.position;
