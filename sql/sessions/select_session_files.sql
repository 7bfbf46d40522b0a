SELECT session_id, day, path, watermark, is_ongoing FROM raw.session_files WHERE day IS NOT NULL ORDER BY day;
