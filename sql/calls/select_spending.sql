SELECT day, judgement, sum(cost_usd) AS cost_usd FROM calls WHERE machine = $machine AND day >= $since GROUP BY ALL;
