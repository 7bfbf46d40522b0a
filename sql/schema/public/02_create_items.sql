CREATE VIEW items AS
SELECT
    item_id,  -- from the claim and its session
    claim.session_id,  -- the session that made the claim
    day,  -- that session's day
    project,  -- and its project
    kind,  -- decision, problem, discovery, incomplete, success or workflow
    text,  -- the claim
    author,  -- user, agent or a subagent's name
    is_loose_end AND resolved_by IS NULL AND closed_on IS NULL
        AS is_open,  -- a problem or unfinished work that no item, commit or person has closed
    is_stated,  -- a summary says it outright, as opposed to an analyst inferring it
    confidence,  -- from 0 to 1
    topic,  -- a file, tool or label
    nullif(category, '') AS category,  -- for a discovery: fact, context or reference
    map_from_entries(
        [(label, [pair[2] FOR pair IN details IF pair[1] = label][1]) FOR label IN list_sort(list_distinct([pair[1] FOR pair IN details]))]
    ) AS details,  -- by label, such as details['Root cause']
    is_hearsay,  -- only a tool's output says so
    verdict.action AS verdict,  -- file, review or skip; NULL until it is triaged
    verdict.reason AS verdict_reason,  -- why
    verdict.is_remembered,  -- worth telling a later session
    original_id AS repeats,  -- the item that first said the same
    resolved_by,  -- the item that closed it
    finding,  -- what the repository says of it: done, doubtful, open or reverted; or why it is no work: step or scripted
    nullif(commit, '') AS finding_commit  -- the commit that did it, or may have
FROM raw.claims AS claim
LEFT JOIN raw.standing_verdicts AS verdict USING (item_id)
LEFT JOIN raw.resolutions USING (item_id)
LEFT JOIN raw.closures USING (item_id)
LEFT JOIN raw.standing_settlements USING (item_id)
LEFT JOIN raw.repeats USING (item_id)
ORDER BY day, claim.path, position;
