-- Every file of these sessions, copies too.
SELECT path FROM raw.sessions WHERE list_contains($ids, session_id) ORDER BY path;
