-- The events stay in their runs' logs, and no longer give these partitions a status.
UPDATE event_logs SET asset_key = NULL, partition = NULL
WHERE asset_key = :asset_key AND partition IN :partitions
    AND dagster_event_type IN ('ASSET_MATERIALIZATION', 'ASSET_MATERIALIZATION_PLANNED');
