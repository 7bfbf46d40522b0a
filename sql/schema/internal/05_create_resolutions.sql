-- Internal. Items with `key`, which those that say the same share, and `until`, when they were said or else their session ended.
CREATE VIEW raw.members AS
SELECT item_id, coalesce(original_id, item_id) AS key, day, ended_at,
    coalesce(make_timestamp(said_at * 1000000), ended_at, day + INTERVAL 1 DAY) AS until
FROM raw.items
JOIN raw.sessions USING (path)
LEFT JOIN raw.repeats USING (item_id);

-- Internal. Which item ends which, by triage or by its own summary.
CREATE VIEW raw.endings AS
SELECT item_id, target_id FROM raw.links WHERE relation IN ('resolves', 'supersedes')
UNION ALL
SELECT item_id, replaces FROM raw.items WHERE replaces != '' AND NOT is_hearsay;

-- Internal. For each item that is closed, the first item that closed it or a repeat of it.
CREATE VIEW raw.resolutions AS
WITH members AS MATERIALIZED (FROM raw.members)
SELECT
    same.item_id,
    arg_min(fix.item_id, (fix.day, fix.item_id)) AS resolved_by,
    min(fix.day) AS resolved_on
FROM raw.endings AS link
JOIN members AS fix USING (item_id)
JOIN members AS target ON target.item_id = link.target_id
JOIN members AS same ON same.key = target.key
WHERE same.item_id = target.item_id OR (same.until <= fix.until AND same.key != fix.key)
GROUP BY same.item_id;
