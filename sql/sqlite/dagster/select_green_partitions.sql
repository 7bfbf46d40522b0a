-- The partitions of an asset that were materialized since a run last planned to.
SELECT partition
FROM event_logs
WHERE asset_key = :asset_key AND partition IS NOT NULL
    AND dagster_event_type IN ('ASSET_MATERIALIZATION', 'ASSET_MATERIALIZATION_PLANNED')
GROUP BY partition
HAVING max(id) = max(CASE WHEN dagster_event_type = 'ASSET_MATERIALIZATION' THEN id END);
