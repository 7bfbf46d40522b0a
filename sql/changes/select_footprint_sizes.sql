SELECT session_id, max(digest_size) AS digest_size FROM raw.footprints GROUP BY session_id;
