-- For each ticket, its items with their sessions and quotes: the one that caused it, then the newest.
SELECT
    ticket_id, pattern_id, item_id, claim.kind, claim.text, claim.author, claim.details, claim.evidence,
    claim.session_id, claim.day, claim.project, session.overview
FROM (SELECT DISTINCT ticket_id, pattern_id, item_id FROM lineage)
JOIN raw.standing_filings USING (ticket_id)
JOIN raw.claims AS claim USING (item_id)
JOIN raw.sessions AS session ON session.path = claim.path
ORDER BY ticket_id, item_id != source_id, claim.day DESC, item_id;
