-- The sessions of these projects from each one's day on, oldest first, with what was last seen of them.
SELECT
    current_project AS project,
    {
        session_id: session_id, project: footprint.project, digest_size: footprint.digest_size, days: days,
        began_at: began_at, branch: branch, edits: edits, commits: commits, pull_requests: pull_requests,
        named_hashes: named_hashes
    } AS footprint,
    is_scripted,
    session_id IN (SELECT session_id FROM raw.sessions WHERE machine != $machine) AS is_foreign,
    CASE WHEN seen.digest_size IS NOT NULL THEN
        {session_id: session_id, digest_size: seen.digest_size, shares: shares, has_checkout: has_checkout}
    END AS earlier
FROM raw.standing_footprints AS footprint
JOIN (SELECT unnest($projects::TEXT[]) AS current_project, unnest($days::DATE[]) AS first_day) USING (current_project)
LEFT JOIN raw.standing_attributions AS seen USING (session_id)
WHERE days[-1] >= first_day
ORDER BY began_at, session_id;
