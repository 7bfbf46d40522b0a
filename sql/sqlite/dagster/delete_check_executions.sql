DELETE FROM asset_check_executions WHERE run_id = :run_id;
