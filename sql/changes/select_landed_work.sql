-- For these sessions, what their commits and changes landed as.
SELECT
    session_id,
    flatten(list([landed_hash] || [made.landed_hash FOR made IN commits])) AS hashes,
    CASE WHEN bool_and(state = 'merged') THEN arg_max({hash: landed_hash, subject: title, day: landed_on}, landed_on) END
        AS last_landing
FROM raw.shares
WHERE list_contains($ids::TEXT[], session_id)
GROUP BY session_id;
