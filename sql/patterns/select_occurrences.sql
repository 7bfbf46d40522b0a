SELECT * EXCLUDE (path, line, "at") FROM raw.standing_occurrences ORDER BY day, session_id, occurrence_id;
