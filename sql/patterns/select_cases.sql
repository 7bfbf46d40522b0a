SELECT * FROM raw.cases ORDER BY day, session_id, occurrence_id;
