-- SQLite: those of one transcript.
DELETE FROM waiting_titles WHERE json_extract(CAST(content AS TEXT), '$.transcript') = ?;
