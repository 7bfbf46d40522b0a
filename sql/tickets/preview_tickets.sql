-- The latest tickets, with a row for each of the first quotes that they rest on.
WITH latest AS (
    SELECT *, row_number() OVER (ORDER BY filed_on DESC NULLS LAST, state DESC, last_seen DESC, ticket_id) AS place
    FROM tickets
    WHERE state != 'dismissed'
    QUALIFY place <= $most
)
SELECT
    ticket_id, project, type, state, title, pattern_id, item_id, session_id, quote,
    transcript || ':' || first_line || CASE WHEN last_line > first_line THEN '-' || last_line ELSE '' END AS lines
FROM latest
LEFT JOIN lineage USING (ticket_id)
QUALIFY row_number() OVER (PARTITION BY ticket_id ORDER BY item_id != source_id, item_id, first_line) <= $most_quotes
ORDER BY place, item_id != source_id, item_id, first_line;
