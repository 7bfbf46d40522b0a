-- Open items, newest first. Of those that say the same, the latest stands for all.
SELECT
    item_id, items.project, day, text,
    count(DISTINCT session_id) OVER alike AS session_count,
    min(ticket_id) OVER alike AS ticket_in_review
FROM items
LEFT JOIN tickets ON source_id = item_id AND state = 'review'
WHERE is_open
WINDOW alike AS (PARTITION BY coalesce(repeats, item_id))
QUALIFY row_number() OVER (alike ORDER BY day DESC, item_id) = 1
ORDER BY day DESC, is_stated DESC, items.project, item_id;
