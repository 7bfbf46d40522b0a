-- Periods whose latest rollup has lost its text to `forget`.
SELECT level, period_start AS start FROM raw.revisions WHERE contents = $blank;
