-- Periods that a clock which was ahead has sealed, and that have gained sessions since.
SELECT level, period_start AS start
FROM raw.revisions AS built
JOIN raw.periods AS held USING (level, period_start)
WHERE built.sealed_at > $now::TIMESTAMP + INTERVAL 1 HOUR AND built.contents != held.contents;
