-- Those that need a person first. `held` is a ticket of the pattern's that is not filed.
SELECT
    * EXCLUDE (held),
    recurred_on IS NOT NULL OR (status != 'resolved' AND outcome.has_stopped) IS true
        OR (status = 'pattern' AND (outcome.cases_after = 0 OR held.state = 'dismissed') IS NOT true) AS needs_a_person,
    held
FROM (
    SELECT *, (
        SELECT arg_min({ticket_id: ticket_id, state: state, reason: reason}, (state = 'dismissed', ticket_id))
        FROM tickets
        WHERE state != 'filed' AND (
            source_id = pattern_id
            OR source_id IN (SELECT item_id FROM raw.mentions WHERE mentions.pattern_id = patterns.pattern_id AND type != 'note')
        )
    ) AS held
    FROM patterns
) AS patterns
ORDER BY recurred_on IS NULL, list_position(['pattern', 'actioned', 'observation', 'resolved'], status),
    coalesce(worth, 3) DESC, session_count DESC, last_seen DESC, pattern_id;
