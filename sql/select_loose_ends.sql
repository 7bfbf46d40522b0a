-- Triaged problems and unfinished work that a summary has not itself marked resolved.
SELECT
    {
        item: {
            item_id: item_id, kind: claim.kind, text: claim.text, is_stated: claim.is_stated,
            details: claim.details, evidence: evidence
        },
        session_id: claim.session_id,
        day: claim.day,
        project: claim.project,
        "order": row_number() OVER (ORDER BY moment)
    } AS claim,
    coalesce(repeats, item_id) AS key,
    verdict,
    verdict_reason,
    resolved_by,
    overview
FROM raw.claims AS claim
JOIN items USING (item_id)
JOIN raw.session_files USING (path)
WHERE is_loose_end AND verdict IS NOT NULL
ORDER BY moment;
