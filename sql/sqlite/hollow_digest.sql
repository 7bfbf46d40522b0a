-- SQLite.
UPDATE digests SET size = ?, place = NULL, pending_days = '[]' WHERE session_id = ?;
