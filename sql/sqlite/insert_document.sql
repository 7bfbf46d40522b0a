-- SQLite.
INSERT INTO documents (source, noun, id, session_id, kind, day, projects, is_hearsay, position, count, offset)
VALUES (?, ?, ?, ?, ?, ?, char(10) || ? || char(10), ?, ?, ?, ?);
