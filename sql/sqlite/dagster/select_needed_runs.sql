-- The runs that hold the latest materialization of an asset or partition, the latest attempt at one,
-- or the latest result of a check. The UI works every status out from those.
SELECT run_id FROM event_logs WHERE id IN (
    SELECT max(id)
    FROM event_logs
    WHERE dagster_event_type IN ('ASSET_MATERIALIZATION', 'ASSET_MATERIALIZATION_PLANNED') AND asset_key IS NOT NULL
    GROUP BY asset_key, partition, dagster_event_type
)
UNION
SELECT run_id FROM asset_check_executions WHERE id IN (
    SELECT max(id) FROM asset_check_executions GROUP BY asset_key, check_name
);
