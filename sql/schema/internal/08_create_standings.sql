-- Internal. Each item's latest verdict.
CREATE VIEW raw.standing_verdicts AS
FROM raw.verdicts
QUALIFY row_number() OVER (PARTITION BY item_id ORDER BY "at" DESC, path, line DESC) = 1;

-- Internal. Each ticket's latest filing, review and readback. A receipt is final, whatever the clock says.
CREATE VIEW raw.standing_filings AS
FROM raw.filings
QUALIFY row_number() OVER (PARTITION BY ticket_id ORDER BY state = 'filed' DESC, "at" DESC, path, line DESC) = 1;

CREATE VIEW raw.standing_reviews AS
FROM raw.reviews
QUALIFY row_number() OVER (PARTITION BY ticket_id ORDER BY "at" DESC, path, line DESC) = 1;

CREATE VIEW raw.standing_readbacks AS
FROM raw.readbacks
QUALIFY row_number() OVER (PARTITION BY ticket_id ORDER BY "at" DESC, path, line DESC) = 1;

-- Internal. The commits that were last found to bear on each item.
CREATE VIEW raw.standing_followups AS
SELECT item_id, commits
FROM raw.followups
QUALIFY row_number() OVER (PARTITION BY item_id ORDER BY "at" DESC, path, line DESC) = 1;

-- Internal. What the newest look at a checkout says of each remembered item.
CREATE VIEW raw.standing_reassessments AS
SELECT item_id, reason, committed_at
FROM raw.reassessments
QUALIFY row_number() OVER (PARTITION BY item_id ORDER BY committed_at DESC, "at" DESC, path, line DESC) = 1;

-- Internal. What has become of each item. What closes it is final, unless its commit is reverted.
CREATE VIEW raw.standing_settlements AS
SELECT item_id, finding, day AS settled_on, commit, subject, finding IN ('done', 'step', 'scripted') AS is_settled
FROM raw.settlements
WHERE finding != 'done' OR item_id || commit NOT IN (SELECT item_id || commit FROM raw.settlements WHERE finding = 'reverted')
QUALIFY row_number() OVER (PARTITION BY item_id ORDER BY is_settled DESC, "at" DESC, path, line DESC) = 1;

-- Internal. Items that the repository has settled, or that a person has closed: by closing their ticket after
-- their session, or dismissing it.
CREATE VIEW raw.closures AS
WITH
    members AS MATERIALIZED (FROM raw.members),
    endings AS (
        SELECT
            unnest(filing.item_ids) AS item_id,
            CASE WHEN decision = 'dismiss' AND type != 'note' THEN review.day ELSE closed_on END AS closed_on,
            (decision = 'dismiss' AND type != 'note') IS true OR status != 'closed' AS is_final,
            closed_at
        FROM raw.standing_filings AS filing
        LEFT JOIN raw.standing_readbacks USING (ticket_id)
        LEFT JOIN raw.standing_reviews AS review USING (ticket_id)
    )
SELECT item_id, min(closed_on) AS closed_on
FROM (
    SELECT same.item_id, closed_on
    FROM endings
    JOIN members USING (item_id)
    JOIN members AS same USING (key)
    WHERE closed_on IS NOT NULL AND (is_final OR coalesce(closed_at > same.ended_at, closed_on > same.day))
    UNION ALL
    SELECT item_id, settled_on FROM raw.standing_settlements WHERE is_settled
)
GROUP BY item_id;
