-- Items that a later one has taken the place of, or has finished.
SELECT item_id AS target_id, resolved_by AS item_id FROM raw.resolutions ORDER BY ALL;
