SELECT period FROM raw.revisions WHERE level = 'weekly' AND path IS NOT NULL ORDER BY period_start DESC LIMIT 1;
