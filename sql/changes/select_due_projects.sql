-- Each project with the day from which its sessions need a look: the oldest that is new or has an open change,
-- and with a checkout also the oldest that is recent or was never seen in one.
SELECT
    current_project AS project,
    min(days[1]) FILTER (
        seen.digest_size IS DISTINCT FROM footprint.digest_size OR list_contains([s.state FOR s IN shares], 'open')
    ) AS due_from,
    min(days[1]) FILTER (days[-1] >= $recent OR NOT has_checkout) AS unsure_from
FROM raw.standing_footprints AS footprint
LEFT JOIN raw.standing_attributions AS seen USING (session_id)
GROUP BY current_project
ORDER BY project;
