CREATE VIEW tickets AS
SELECT
    ticket_id,  -- the same before and after it is filed
    current_project AS project,  -- whose tracker it is for
    type,  -- bug, task, note or reopen
    CASE WHEN is_decided AND review.title != '' THEN review.title ELSE filing.title END
        AS title,  -- one line
    source_id,  -- the item or pattern that caused it
    CASE WHEN NOT is_decided THEN state WHEN decision = 'dismiss' THEN 'dismissed' ELSE 'waiting' END
        AS state,  -- filed, review, waiting or dismissed
    CASE WHEN NOT is_decided THEN reason WHEN decision = 'dismiss' THEN 'a person dismissed it' ELSE 'it is accepted, and the host files it next' END
        AS reason,  -- why it is not filed
    last_seen,  -- the day of its newest evidence
    filed_on,  -- the local day
    nullif(filing.target, '') AS target,  -- the tracker's id of the ticket that it is, or is about
    nullif(location, '') AS location,  -- a path within the archive, a full path or a URL
    CASE WHEN filing.state = 'filed' THEN coalesce(status, 'open') ELSE status END
        AS status,  -- of that ticket, as last read: open, closed, rejected or gone
    decision  -- a person's: accept or dismiss
FROM raw.standing_filings AS filing
LEFT JOIN raw.standing_reviews AS review USING (ticket_id)
LEFT JOIN raw.standing_readbacks USING (ticket_id),
    -- A decision that the host has not acted on yet.
    LATERAL (
        SELECT coalesce(
            CASE decision
                WHEN 'dismiss' THEN state IN ('review', 'waiting')
                WHEN 'accept' THEN state = 'review' OR reason = 'a person dismissed it' OR reason LIKE 'it went stale%'
            END,
            false
        ) AS is_decided
    )
ORDER BY current_project, ticket_id;
