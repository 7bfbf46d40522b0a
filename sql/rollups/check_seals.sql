-- Sealed rollups of one level whose file is not the one that was sealed.
SELECT path, message
FROM faults
WHERE path IN (SELECT file FROM raw.seals WHERE level = $level)
ORDER BY path;
