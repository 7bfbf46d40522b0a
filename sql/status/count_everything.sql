FROM
    (
        SELECT
            count(DISTINCT session_id) AS sessions,
            count(DISTINCT project) AS projects,
            min(day) AS first_day,
            max(day) AS last_day
        FROM raw.session_files
    ),
    (SELECT count(*) AS items, count(*) FILTER (is_open) AS open_items FROM items),
    (
        SELECT
            count(*) FILTER (status != 'observation') AS patterns,
            count(*) FILTER (status = 'observation') AS observations,
            count(*) FILTER (status = 'pattern' OR recurred_on IS NOT NULL) AS unactioned_patterns
        FROM patterns
    ),
    (
        SELECT
            count(*) FILTER (state = 'filed') AS tickets_filed,
            count(*) FILTER (state = 'review') AS tickets_in_review,
            count(*) FILTER (state = 'waiting') AS tickets_waiting
        FROM tickets
    ),
    (SELECT count(*) AS rollups, count(sealed_at) AS rollups_sealed FROM raw.revisions WHERE path IS NOT NULL);
