-- One that has items, if any does.
SELECT period FROM raw.revisions WHERE level = 'weekly' AND path IS NOT NULL
ORDER BY item_count > 0 DESC, period_start DESC LIMIT 1;
