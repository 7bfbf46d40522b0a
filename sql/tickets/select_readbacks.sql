SELECT ticket_id, target, status, strftime(closed_at, '%Y-%m-%dT%H:%M:%SZ') AS closed_at, closed_on
FROM raw.standing_readbacks
ORDER BY "at", path, line;
