-- The patterns that propose lines, with what is known of their adoption and the agents that had them.
SELECT
    pattern_id, proposed_lines AS lines, projects, coalesce(file, '') AS file,
    ARRAY(
        SELECT agent FROM raw.mentions JOIN raw.sessions USING (session_id, day)
        WHERE mentions.pattern_id = patterns.pattern_id AND agent IS NOT NULL
        ORDER BY agent
    ) AS agents
FROM patterns
LEFT JOIN raw.standing_adoptions USING (pattern_id)
WHERE len(proposed_lines) > 0 AND status != 'resolved' AND len(projects) > 0
ORDER BY pattern_id;
