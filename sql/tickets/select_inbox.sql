-- Tickets in these states, newest first, each with what a person needs to decide on it.
SELECT
    tickets.*,
    coalesce(item.kind, 'pattern') AS kind,
    coalesce(item.text, pattern.description) AS text,
    coalesce(
        CASE WHEN item.kind IN ('discovery', 'workflow') THEN item.details['Proposed text'] END,
        item.text,
        nullif(array_to_string(pattern.lines, ' '), ''),
        pattern.action
    ) AS statement,
    coalesce(item.details, MAP {}) AS details,
    coalesce(item.is_hearsay, false) AS is_hearsay,
    session.overview,
    coalesce(pattern.lines, []) AS proposed_lines,
    coalesce(evidence, []) AS evidence
FROM tickets
LEFT JOIN items AS item ON item.item_id = source_id
LEFT JOIN raw.session_files AS session ON (session.session_id, session.day) = (item.session_id, item.day)
    AND item.session_id != 'unknown'
LEFT JOIN raw.pattern_files AS pattern ON pattern.pattern_id = source_id
LEFT JOIN (
    SELECT
        ticket_id,
        list({session_id: session_id, transcript: transcript, first_line: first_line, quote: quote} ORDER BY transcript, first_line)
            AS evidence
    FROM lineage
    GROUP BY ticket_id
) USING (ticket_id)
WHERE list_contains($states::TEXT[], state)
ORDER BY last_seen DESC, tickets.project, ticket_id;
