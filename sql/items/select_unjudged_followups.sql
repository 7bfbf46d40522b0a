-- Open items with later commits that no model has seen yet.
SELECT item_id, project, commits
FROM raw.standing_followups
JOIN (SELECT item_id, project FROM raw.items JOIN raw.sessions USING (path)) USING (item_id)
ANTI JOIN raw.resolutions USING (item_id)
ANTI JOIN raw.closures USING (item_id)
LEFT JOIN (SELECT item_id, flatten(list(seen)) AS seen FROM raw.settlements GROUP BY item_id) USING (item_id)
WHERE NOT list_has_all(coalesce(seen, []), [later.hash[:12] FOR later IN commits])
ORDER BY item_id;
