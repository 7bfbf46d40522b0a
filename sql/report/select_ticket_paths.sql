-- For each ticket, five items or counted cases with their quotes: the one that caused it, then the newest.
WITH
    traced AS MATERIALIZED (FROM lineage),
    steps AS (
        SELECT ticket_id, pattern_id, item_id, kind, text, author, details, evidence, path
        FROM (SELECT DISTINCT ticket_id, pattern_id, item_id FROM traced)
        JOIN raw.claims USING (item_id)
        UNION ALL BY NAME
        SELECT
            ticket_id, pattern_id, min(counted.text) AS text, min(file.path) AS path,
            list_sort(list(DISTINCT {
                transcript: transcript, first_line: first_line, last_line: last_line, quote: traced.quote
            })) AS evidence
        FROM traced
        JOIN raw.cases AS counted USING (pattern_id, session_id, transcript, first_line)
        JOIN raw.session_files AS file USING (session_id, day)
        WHERE item_id IS NULL
        GROUP BY ticket_id, pattern_id, session_id
    )
SELECT
    steps.* EXCLUDE (path), session.session_id, session.day, session.project, session.overview,
    count(*) OVER (PARTITION BY ticket_id) AS step_count,
    row_number() OVER (
        PARTITION BY ticket_id
        ORDER BY item_id IS DISTINCT FROM source_id, session.day DESC, item_id, session.session_id
    ) AS place
FROM steps
JOIN raw.standing_filings USING (ticket_id)
JOIN raw.sessions AS session ON session.path = steps.path
QUALIFY place <= 5
ORDER BY ticket_id, place;
