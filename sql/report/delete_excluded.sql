-- Takes them out, with their tickets and the patterns that they are evidence of. Returns the days whose rollups
-- may tell of them.
CREATE TEMPORARY TABLE gone AS
SELECT item_id AS id FROM raw.items WHERE path IN (SELECT path FROM excluded)
UNION ALL
SELECT pattern_id
FROM raw.mentions
WHERE session_id IN (SELECT session_id FROM excluded) OR current_project IN (SELECT project FROM excluded);

CREATE TEMPORARY TABLE told AS
SELECT day FROM excluded
UNION
SELECT unnest([landed_on, closed_on]) FROM changes WHERE list_has_any(session_ids, ARRAY(SELECT session_id FROM excluded))
UNION
SELECT day FROM releases WHERE project IN (SELECT project FROM excluded)
UNION
SELECT noticed_on FROM pattern_evidence WHERE pattern_id IN (FROM gone)
UNION
SELECT day FROM raw.outcomes WHERE pattern_id IN (FROM gone);

DELETE FROM raw.filings
WHERE ticket_id IN (
    SELECT ticket_id FROM raw.filings
    WHERE source_id IN (FROM gone) OR current_project IN (SELECT project FROM excluded)
);
DELETE FROM raw.patterns WHERE pattern_id IN (FROM gone);
DELETE FROM raw.mentions WHERE pattern_id IN (FROM gone);
DELETE FROM raw.items WHERE path IN (SELECT path FROM excluded);
DELETE FROM raw.sessions WHERE path IN (SELECT path FROM excluded);

SELECT day FROM told WHERE day IS NOT NULL;
