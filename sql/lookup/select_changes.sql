-- The changes that these sessions took part in.
FROM changes WHERE list_has_any(session_ids, $ids::TEXT[]);
