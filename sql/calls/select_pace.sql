-- What a session's summary has cost on this machine, and how many sessions its last two weeks had.
SELECT
    (SELECT sum(cost_usd) / count(DISTINCT subject) FROM calls WHERE judgement = 'summarize' AND outcome = 'answered' AND machine = $machine)
        AS summary_usd,
    (SELECT count(*) FROM raw.session_files WHERE machine = $machine AND day > $today::DATE - 14) AS recent_count;
