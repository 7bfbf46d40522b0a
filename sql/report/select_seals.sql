-- Each sealed file, with the hashes that it may have. After a change of host, two may have sealed it.
SELECT level, period_start, file, coalesce(list(sha256) FILTER (is_blanked), list(sha256)) AS hashes
FROM raw.seals
GROUP BY ALL
ORDER BY period_start DESC, max(revision), file;
