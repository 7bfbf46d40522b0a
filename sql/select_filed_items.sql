SELECT DISTINCT item_id FROM lineage JOIN tickets USING (ticket_id) WHERE state = 'filed';
