-- As `Source`s, oldest first: the triaged items that a ticket, a note or a pattern can tell of.
SELECT
    {
        item: {
            item_id: item_id, kind: kind, text: text, author: author, is_resolved: is_resolved, is_stated: is_stated,
            details: details, evidence: evidence, is_hearsay: is_hearsay
        },
        session_id: claim.session_id,
        day: claim.day,
        project: claim.project,
        "order": row_number() OVER (ORDER BY moment)
    } AS claim,
    coalesce(original_id, item_id) AS key,
    action AS verdict,
    reason,
    title,
    is_remembered,
    verdict.analyst = '' AS is_handled_elsewhere,
    resolved_by,
    CASE WHEN finding IS NOT NULL THEN {item_id: item_id, finding: finding, day: settled_on, commit: commit, subject: subject} END
        AS settlement,
    overview,
    tickets,
    agent,
    machine,
    branch,
    strftime(claim.ended_at, '%Y-%m-%dT%H:%M:%SZ') AS ended_at
FROM raw.claims AS claim
JOIN raw.sessions USING (path)
JOIN raw.standing_verdicts AS verdict USING (item_id)
LEFT JOIN raw.resolutions USING (item_id)
LEFT JOIN raw.standing_settlements USING (item_id)
LEFT JOIN raw.repeats USING (item_id)
WHERE claim.day IS NOT NULL AND (
    is_loose_end
    OR action != 'skip'
    OR item_id IN (SELECT item_id FROM raw.links UNION SELECT target_id FROM raw.links)
    OR item_id IN (SELECT item_id FROM raw.mentions)
)
ORDER BY moment;
