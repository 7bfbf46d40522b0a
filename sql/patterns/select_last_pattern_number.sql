-- A number is never used twice, even if its file is unreadable or gone.
SELECT coalesce(max(try_cast(regexp_extract(name, 'ptr-(\d+)', 1) AS BIGINT)), 0)
FROM (
    SELECT path FROM raw.files WHERE starts_with(path, 'patterns/')
    UNION ALL SELECT pattern_id FROM raw.patterns
    UNION ALL SELECT pattern_id FROM raw.sightings
) AS names (name);
