-- Internal. For each item that repeats another, the item at the head of that chain.
CREATE VIEW raw.repeats AS
WITH RECURSIVE
    steps AS (SELECT item_id, min(target_id) AS target_id FROM raw.links WHERE relation = 'repeats' GROUP BY item_id),
    chains AS (
        SELECT item_id, target_id AS original_id FROM steps WHERE target_id NOT IN (SELECT item_id FROM steps)
        UNION ALL
        SELECT steps.item_id, chains.original_id FROM steps JOIN chains ON steps.target_id = chains.item_id
    )
FROM chains;
