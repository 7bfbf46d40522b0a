SELECT item_id, ticket, is_answered FROM raw.matchings ORDER BY "at", path, line;
