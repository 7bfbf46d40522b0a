-- The files that memory is made from, with their stamps: one JSON object, which is seldom more than hashed.
SELECT coalesce(to_json(map(list(path ORDER BY path), list(stamp ORDER BY path)))::TEXT, '{}')
FROM raw.files
WHERE NOT list_has_any(tables, ['rollups', 'seals', 'machines', 'calls', 'rejections', 'scans', 'footprints', 'attributions', 'releases', 'followups']);
