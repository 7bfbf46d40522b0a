SELECT project || ': ' || text AS line, resolved_on
FROM raw.items JOIN raw.sessions USING (path) JOIN raw.resolutions USING (item_id)
WHERE kind = 'decision';
