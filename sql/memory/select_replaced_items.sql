-- Items that a later one has taken the place of.
SELECT target_id, min(item_id) AS item_id FROM raw.links WHERE relation = 'supersedes' GROUP BY target_id;
