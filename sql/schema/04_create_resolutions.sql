-- Internal. For each item that is closed, the first item that closed it.
CREATE VIEW raw.resolutions AS
SELECT
    link.target_id AS item_id,
    arg_min(link.item_id, (session.day, link.item_id)) AS resolved_by,
    min(session.day) AS resolved_on
FROM raw.links AS link
JOIN raw.items AS item USING (item_id)
JOIN raw.sessions AS session ON session.path = item.path
WHERE link.relation IN ('resolves', 'supersedes')
GROUP BY link.target_id;
