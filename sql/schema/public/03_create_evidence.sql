CREATE VIEW evidence AS
SELECT
    item_id,  -- the claim
    session_id,  -- its session
    cited.transcript,  -- a path on the capturing machine, or within the archive for a summary without one
    cited.first_line,  -- from 1
    cited.last_line,  -- inclusive
    cited.quote  -- words from those lines, redacted
FROM (SELECT item_id, session_id, unnest(evidence) AS cited FROM raw.claims)
ORDER BY ALL;
