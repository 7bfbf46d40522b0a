-- Open items from `first` on that are worth a person's time, the worthiest first. The latest stands for its repeats.
SELECT item_id, project, day, text, CASE WHEN finding = 'doubtful' THEN finding_commit END AS may_be_done_in
FROM items
WHERE is_open AND day >= $first AND (is_stated OR verdict IS DISTINCT FROM 'skip') AND NOT is_hearsay
QUALIFY row_number() OVER (PARTITION BY coalesce(repeats, item_id) ORDER BY day DESC, item_id) = 1
ORDER BY may_be_done_in IS NOT NULL, verdict IS DISTINCT FROM 'file', day DESC, item_id;
