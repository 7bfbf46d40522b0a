-- The archive files that hold something to search. A session's stamp also changes with its changes.
SELECT path, stamp || coalesce(changed, '') AS stamp
FROM raw.files
LEFT JOIN raw.sessions USING (path)
LEFT JOIN (SELECT session_id, md5(shares::TEXT) AS changed FROM raw.standing_attributions) USING (session_id)
WHERE list_has_any(tables, ['sessions', 'patterns', 'notes']);
