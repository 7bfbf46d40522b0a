-- A hash of the files that memory is made from.
SELECT md5(string_agg(path || stamp, '' ORDER BY path))
FROM raw.files
WHERE NOT list_has_any(tables, ['rollups', 'seals', 'machines', 'calls', 'rejections', 'scans', 'releases', 'followups']);
