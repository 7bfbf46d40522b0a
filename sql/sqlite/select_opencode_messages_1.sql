-- The messages of session ?1 as OpenCode 1 exports them. One before ?2, or a damaged one, has only its time.
SELECT CASE
    WHEN m.time_created >= ?2 AND json_valid(m.data) THEN json_object(
        'info', json_remove(m.data, '$.summary.diffs'),
        'parts', json((
            SELECT json_group_array(json(data))
            FROM (SELECT data FROM part WHERE message_id = m.id AND json_valid(data) ORDER BY id)
        ))
    )
    ELSE json_object('time', json_object('created', m.time_created))
END
FROM message AS m
WHERE m.session_id = ?1
ORDER BY m.time_created, m.id;
