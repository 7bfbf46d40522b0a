-- Of the new tickets that were filed. One that a person closed as done was kept.
SELECT
    count(*) AS filed,
    count(*) FILTER (status = 'open' AND decision IS DISTINCT FROM 'dismiss') AS open,
    count(*) FILTER (status IN ('open', 'closed') AND decision IS DISTINCT FROM 'dismiss') AS kept
FROM tickets
WHERE state = 'filed' AND type IN ('bug', 'task');
