-- Items that a filed ticket or a person's decision rests on.
SELECT DISTINCT item_id FROM lineage JOIN tickets USING (ticket_id) WHERE state = 'filed' OR decision IS NOT NULL
UNION
SELECT id FROM raw.curations;
