SELECT level, period_start, revision, path AS file, sha256
FROM raw.rollups
JOIN raw.files USING (path)
WHERE sealed_at IS NOT NULL AND path NOT IN (SELECT file FROM raw.seals)
ORDER BY ALL;
