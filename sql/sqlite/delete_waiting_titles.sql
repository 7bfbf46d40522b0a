-- SQLite: drops the waiting titles of one transcript.
DELETE FROM waiting_titles WHERE json_extract(CAST(content AS TEXT), '$.transcript') = ?;
