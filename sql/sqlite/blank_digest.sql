-- SQLite: clears what the index knows of a forgotten session, and sets its digest's new size.
UPDATE digests SET size = ?, place = NULL, pending_days = '[]' WHERE session_id = ?;
