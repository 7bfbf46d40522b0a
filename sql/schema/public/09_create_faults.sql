CREATE VIEW faults AS
SELECT
    path,  -- within the archive
    message,  -- what is wrong, and what was done about it
    is_withheld  -- the file is left out of commits until it is put right
FROM (
    SELECT path, message, is_withheld FROM raw.faults
    UNION ALL
    SELECT copy.path, 'it is passed over, since ' || kept.path || ' has the same session and day', false
    FROM raw.sessions AS copy
    JOIN raw.session_files AS kept ON kept.session_id = copy.session_id AND kept.day IS NOT DISTINCT FROM copy.day
    WHERE copy.path != kept.path AND copy.session_id != 'unknown'
    UNION ALL
    SELECT
        seal.file,
        CASE WHEN file.path IS NULL THEN 'it was deleted' ELSE 'it was changed' END
            || ' after it was sealed; restore it with git',
        true
    FROM (
        -- After a change of host, two may have sealed it.
        SELECT file, coalesce(list(sha256) FILTER (is_blanked), list(sha256)) AS hashes
        FROM raw.seals
        GROUP BY file
    ) AS seal
    LEFT JOIN raw.files AS file ON file.path = seal.file
    WHERE list_contains(seal.hashes, file.sha256) IS NOT true
)
ORDER BY ALL;
