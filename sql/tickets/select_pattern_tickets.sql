SELECT item_id, ticket FROM raw.mentions JOIN raw.actionings USING (pattern_id) WHERE item_id IS NOT NULL ORDER BY ALL;
