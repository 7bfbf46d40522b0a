SELECT
    count(*) FILTER (state = 'filed') AS filed,
    count(*) FILTER (state = 'review') AS review,
    count(*) FILTER (state = 'waiting') AS waiting
FROM tickets;
