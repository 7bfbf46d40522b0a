-- Tickets that lead to no evidence.
SELECT ticket_id, title, source_id
FROM tickets
WHERE state != 'dismissed' AND ticket_id NOT IN (SELECT ticket_id FROM lineage);
