-- Internal. Items with their session. `moment` sorts them by when they were claimed.
CREATE VIEW raw.claims AS
SELECT
    item.*,
    session.session_id,
    session.day,
    session.project,
    session.ended_at,
    (
        session.day,
        coalesce(make_timestamp(item.said_at * 1000000), session.ended_at, session.day + INTERVAL 1 DAY),
        coalesce(list_max([cited.last_line FOR cited IN item.evidence IF cited.transcript != item.path]), 0),
        NOT item.is_loose_end,
        item.path,
        item.position
    ) AS moment
FROM raw.items AS item
JOIN raw.session_files AS session USING (path)
QUALIFY row_number() OVER (PARTITION BY item.item_id ORDER BY item.path) = 1;
