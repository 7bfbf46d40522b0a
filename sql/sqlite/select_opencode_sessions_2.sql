-- The sessions of OpenCode 2 that have messages: id, count of messages, last change, and what an export calls `info`.
SELECT
    s.id,
    count(*),
    max(s.time_updated, max(m.time_updated)),
    json_object(
        'id', s.id, 'parentID', s.parent_id, 'directory', s.directory, 'title', s.title,
        'time', json_object('created', s.time_created)
    )
FROM session_v2 AS s
JOIN session_message AS m ON m.session_id = s.id
GROUP BY s.id;
