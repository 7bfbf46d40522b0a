-- For each ticket, its items and counted cases with their sessions and quotes: the one that caused it, then the newest.
WITH
    traced AS MATERIALIZED (FROM lineage),
    steps AS (
        SELECT ticket_id, pattern_id, item_id, kind, text, author, details, evidence, path
        FROM (SELECT DISTINCT ticket_id, pattern_id, item_id FROM traced)
        JOIN raw.claims USING (item_id)
        UNION ALL BY NAME
        SELECT
            ticket_id, pattern_id, min(counted.text) AS text, min(file.path) AS path,
            list(DISTINCT {transcript: transcript, first_line: first_line, last_line: last_line, quote: traced.quote}) AS evidence
        FROM traced
        JOIN raw.cases AS counted USING (pattern_id, session_id, transcript, first_line)
        JOIN raw.session_files AS file USING (session_id, day)
        WHERE item_id IS NULL
        GROUP BY ticket_id, pattern_id, session_id
    )
SELECT steps.* EXCLUDE (path), session.session_id, session.day, session.project, session.overview
FROM steps
JOIN raw.standing_filings USING (ticket_id)
JOIN raw.sessions AS session ON session.path = steps.path
ORDER BY ticket_id, item_id IS DISTINCT FROM source_id, session.day DESC, item_id, session.session_id;
