SELECT DISTINCT unnest(tables) FROM raw.files WHERE path IN (SELECT unnest(from_json($paths, '["TEXT"]')));
