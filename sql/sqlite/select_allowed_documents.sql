-- SQLite. Those that pass a search's filters. An agent gets nothing that waits for a person or is muted, and no
-- pattern that draws on several projects, unless it is shared. What is replaced or stale it gets marked as such.
SELECT number, coalesce(session_id, id) AS owner
FROM documents
WHERE (:project IS NULL OR instr(projects, char(10) || :project || char(10)) OR id IN shared)
    AND (:kind IS NULL OR :kind IN (noun, kind))
    AND (:first IS NULL OR day >= :first)
    AND (:last IS NULL OR day <= :last)
    AND NOT (:is_for_agent AND (
        is_hearsay
        OR (instr(trim(projects, char(10)), char(10)) AND id NOT IN shared)
        OR id IN (SELECT id FROM retired WHERE is_withheld)
    ));
