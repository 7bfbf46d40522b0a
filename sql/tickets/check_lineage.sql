-- Tickets that lead to no evidence, unless that was forgotten.
SELECT ticket_id, title, source_id
FROM tickets
WHERE state != 'dismissed' AND ticket_id NOT IN (SELECT ticket_id FROM lineage)
    AND ticket_id NOT IN (SELECT unnest(ticket_ids) FROM raw.tombstones);
