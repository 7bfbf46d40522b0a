SELECT pattern_id, day, coalesce(nullif(title, ''), description) AS title, outcome
FROM raw.outcomes
JOIN raw.pattern_files USING (pattern_id)
WHERE day BETWEEN $first AND $last AND day <= least(resolved_on, outcome.adopted_on + 90)
ORDER BY pattern_id, day;
