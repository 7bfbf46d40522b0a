-- Open items, newest first. Of those that say the same, the latest stands for all.
SELECT item_id, project, day, text, count(DISTINCT session_id) OVER (PARTITION BY coalesce(repeats, item_id)) AS session_count
FROM items
WHERE is_open
QUALIFY row_number() OVER (PARTITION BY coalesce(repeats, item_id) ORDER BY day DESC, item_id) = 1
ORDER BY day DESC, is_stated DESC, project, item_id;
