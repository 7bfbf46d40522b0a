SELECT session_id, day, path, watermark FROM raw.session_files WHERE day IS NOT NULL ORDER BY day;
