-- Filed or dismissed tickets that a new loose end of their session may be a rewording of: their item is no longer in its
-- file, as after a person's edit, or is there only because it was carried over into a second analysis.
SELECT DISTINCT session_id, kinds.type, ticket_id
FROM tickets
JOIN raw.verdicts ON item_id = source_id
LEFT JOIN raw.items USING (item_id)
JOIN (VALUES ('bug'), ('task')) AS kinds (type) ON kinds.type = tickets.type OR is_carried
WHERE (state = 'filed' OR decision = 'dismiss') AND tickets.type IN ('bug', 'task') AND is_carried IS NOT false
ORDER BY ALL;
