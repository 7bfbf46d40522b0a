SELECT
    (SELECT count(DISTINCT session_id) FROM raw.session_files) AS sessions,
    (SELECT count(DISTINCT project) FROM raw.session_files) AS projects,
    (SELECT min(day) FROM raw.session_files) AS first_day,
    (SELECT max(day) FROM raw.session_files) AS last_day,
    (SELECT count(*) FROM raw.claims) AS items,
    (SELECT count(*) FROM items WHERE is_open) AS open_items,
    (SELECT count(*) FROM patterns WHERE status != 'observation') AS patterns,
    (SELECT count(*) FROM patterns WHERE status = 'observation') AS observations,
    (SELECT count(*) FROM tickets WHERE state = 'filed') AS tickets_filed,
    (SELECT count(*) FROM tickets WHERE state = 'review') AS tickets_in_review,
    (SELECT count(*) FROM tickets WHERE state = 'waiting') AS tickets_waiting,
    (SELECT count(*) FROM rollups) AS rollups,
    (SELECT count(*) FROM rollups WHERE sealed_at IS NOT NULL) AS rollups_sealed;
