-- Open items, with what was last seen of each.
SELECT
    {
        item_id: item_id, session_id: claim.session_id, project: claim.project, day: claim.day, kind: kind, text: text,
        began_at: epoch(coalesce(started_at, claim.day::TIMESTAMP))::BIGINT,
        "at": epoch(coalesce(claim.ended_at, claim.day::TIMESTAMP))::BIGINT, details: details,
        is_in_hand: NOT is_stated AND model IS NULL AND signature NOT LIKE 'said:%'
    } AS loose_end,
    followup.commits AS later,
    finding,
    commit
FROM raw.claims AS claim
JOIN raw.sessions USING (path)
ANTI JOIN raw.resolutions USING (item_id)
ANTI JOIN raw.closures USING (item_id)
LEFT JOIN raw.standing_settlements USING (item_id)
LEFT JOIN raw.standing_followups AS followup USING (item_id)
WHERE is_loose_end AND claim.day IS NOT NULL
ORDER BY moment;
