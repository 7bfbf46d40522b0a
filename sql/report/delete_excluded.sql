-- Takes them out, with their tickets and the patterns that they are evidence of. Returns their days.
CREATE TEMPORARY TABLE gone AS
SELECT item_id AS id FROM raw.items WHERE path IN (SELECT path FROM excluded)
UNION ALL
SELECT pattern_id
FROM raw.mentions
WHERE session_id IN (SELECT session_id FROM excluded) OR current_project IN (SELECT project FROM excluded);

DELETE FROM raw.filings
WHERE ticket_id IN (
    SELECT ticket_id FROM raw.filings
    WHERE source_id IN (FROM gone) OR current_project IN (SELECT project FROM excluded)
);
DELETE FROM raw.patterns WHERE pattern_id IN (FROM gone);
DELETE FROM raw.mentions WHERE pattern_id IN (FROM gone);
DELETE FROM raw.items WHERE path IN (SELECT path FROM excluded);
DELETE FROM raw.sessions WHERE path IN (SELECT path FROM excluded);

SELECT DISTINCT day FROM excluded WHERE day IS NOT NULL;
