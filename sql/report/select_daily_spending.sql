SELECT day, judgement AS series, sum(cost_usd) AS amount
FROM calls
WHERE day BETWEEN $first AND $last
GROUP BY ALL
ORDER BY ALL;
