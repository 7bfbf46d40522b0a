-- OpenCode's sessions (table {0}) that have messages (table {1}): id, count of messages, last change, and what an
-- export calls `info`. A subagent's parent is the session at the top, however deep it is nested.
WITH RECURSIVE family (id, top_id) AS (
    SELECT id, parent_id FROM {0} WHERE parent_id IS NULL OR parent_id NOT IN (SELECT id FROM {0})
    UNION ALL
    SELECT child.id, coalesce(family.top_id, family.id)
    FROM {0} AS child
    JOIN family ON child.parent_id = family.id
)
SELECT
    s.id,
    count(*),
    max(s.time_updated, max(m.time_updated)),
    json_object(
        'id', s.id, 'parentID', family.top_id, 'directory', s.directory, 'title', s.title,
        'time', json_object('created', s.time_created)
    )
FROM family
JOIN {0} AS s USING (id)
JOIN {1} AS m ON m.session_id = s.id
GROUP BY s.id;
