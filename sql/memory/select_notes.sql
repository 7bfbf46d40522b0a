SELECT note_id, project, text, topic, author, day FROM raw.notes ORDER BY "at", path, line;
