-- This machine's calls whose batch has not been collected, as the ledger last had them.
SELECT DISTINCT ON (call_id) * EXCLUDE (path, line)
FROM raw.calls
WHERE call_id IN (SELECT call_id FROM calls WHERE machine = $machine AND outcome = 'batched')
ORDER BY call_id, batch_id DESC;
