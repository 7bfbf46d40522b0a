-- SQLite.
SELECT
    number, id, session_id, noun, kind, replace(trim(projects, char(10)), char(10), ', ') AS project, day, text,
    details, machine, position, count, offset,
    coalesce(why, CASE WHEN is_hearsay THEN 'only a tool''s output says so' END) AS retired
FROM documents
LEFT JOIN texts USING (number)
LEFT JOIN retired USING (id)
WHERE number = ?;
