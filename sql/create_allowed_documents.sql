-- SQLite. Those that pass a search's filters.
CREATE TEMP TABLE allowed AS
SELECT number
FROM documents
WHERE (:project IS NULL OR instr(projects, char(10) || :project || char(10)))
    AND (:kind IS NULL OR :kind IN (noun, kind))
    AND (:first IS NULL OR day >= :first)
    AND (:last IS NULL OR day <= :last)
    AND (:has_hearsay OR NOT is_hearsay);
