-- Items that were judged against one of a forgotten session's, so that their verdicts may quote it.
WITH forgotten AS (SELECT unnest(item_ids) FROM raw.tombstones)
SELECT item_id FROM raw.links WHERE target_id IN (FROM forgotten)
UNION
SELECT target_id FROM raw.links WHERE item_id IN (FROM forgotten);
