-- Patterns whose file names a ticket that was filed, where a run ended before the ledger had that.
SELECT pattern_id, min(ticket) AS ticket
FROM (SELECT pattern_id, unnest(tickets) AS ticket FROM raw.pattern_files WHERE status = 'actioned')
ANTI JOIN raw.actionings USING (pattern_id)
WHERE ticket IN (SELECT target FROM raw.filings WHERE state = 'filed')
GROUP BY pattern_id
ORDER BY pattern_id;
