-- How often a model has failed on a subject on this machine since it last answered it.
WITH ended AS (
    SELECT judgement, subject, model, outcome, error, ("at", path, line) AS place
    FROM raw.calls
    WHERE machine = $machine AND outcome IN ('answered', 'refused', 'unusable')
    QUALIFY place >= max(place) FILTER (outcome = 'answered') OVER (PARTITION BY judgement, subject, model) IS NOT false
)
SELECT judgement, subject, model, count(*) AS count, arg_max(error, place) AS error
FROM ended
WHERE outcome != 'answered'
GROUP BY ALL
ORDER BY ALL;
