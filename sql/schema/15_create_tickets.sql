CREATE VIEW tickets AS
SELECT
    ticket_id,  -- the same before and after it is filed
    project,  -- whose tracker it is for
    type,  -- bug, task, note or reopen
    title,  -- one line
    source_id,  -- the item that caused it
    state,  -- filed, review, waiting or dismissed
    reason,  -- why it is not filed
    filed_on,  -- the local day
    nullif(location, '') AS location  -- where it was filed, within the archive
FROM raw.filings
-- A receipt is final, whatever the clock says.
QUALIFY row_number() OVER (PARTITION BY ticket_id ORDER BY state = 'filed' DESC, "at" DESC, path, line DESC) = 1
ORDER BY project, ticket_id;
