CREATE VIEW items AS
SELECT
    item_id,  -- from the claim and its session
    claim.session_id,  -- the session that made the claim
    day,  -- that session's day
    project,  -- and its project
    kind,  -- decision, problem, discovery, incomplete, success or workflow
    text,  -- the claim
    author,  -- user, agent or a subagent's name
    is_loose_end AND resolved_by IS NULL AS is_open,  -- a problem or unfinished work that nothing has resolved
    is_stated,  -- a summary says it outright, as opposed to an analyst inferring it
    confidence,  -- from 0 to 1
    topic,  -- a file, tool or label
    verdict.action AS verdict,  -- file, review or skip; NULL until it is triaged
    verdict.reason AS verdict_reason,  -- why
    verdict.is_remembered,  -- worth telling a later session
    original_id AS repeats,  -- the item that first said the same
    resolved_by  -- the item that closed it
FROM raw.claims AS claim
LEFT JOIN (
    FROM raw.verdicts QUALIFY row_number() OVER (PARTITION BY item_id ORDER BY "at" DESC, path, line DESC) = 1
) AS verdict USING (item_id)
LEFT JOIN raw.resolutions USING (item_id)
LEFT JOIN raw.repeats USING (item_id)
ORDER BY day, claim.path, position;
