-- The messages of session ?1 as OpenCode 2 exports them. One before ?2, or a damaged one, has only its time.
SELECT CASE
    WHEN time_created >= ?2 AND json_valid(data) THEN json_set(data, '$.type', type)
    ELSE json_object('time', json_object('created', time_created))
END
FROM session_message
WHERE session_id = ?1
ORDER BY seq;
