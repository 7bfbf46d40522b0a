-- Internal. Items with `key`, which those that say the same share, and `until`, when their session ended.
CREATE VIEW raw.members AS
SELECT item_id, coalesce(original_id, item_id) AS key, day, ended_at, coalesce(ended_at, day + INTERVAL 1 DAY) AS until
FROM raw.items
JOIN raw.sessions USING (path)
LEFT JOIN raw.repeats USING (item_id);

-- Internal. For each item that is closed, the first item that closed it or a repeat of it.
CREATE VIEW raw.resolutions AS
WITH members AS MATERIALIZED (FROM raw.members)
SELECT
    same.item_id,
    arg_min(fix.item_id, (fix.day, fix.item_id)) AS resolved_by,
    min(fix.day) AS resolved_on
FROM raw.links AS link
JOIN members AS fix USING (item_id)
JOIN members AS target ON target.item_id = link.target_id
JOIN members AS same ON same.key = target.key
WHERE link.relation IN ('resolves', 'supersedes')
    AND (same.item_id = target.item_id OR (same.until <= fix.until AND same.key != fix.key))
GROUP BY same.item_id;
