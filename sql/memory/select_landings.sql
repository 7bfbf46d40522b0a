SELECT session_id, max(landed_on) AS landed_on FROM raw.shares WHERE landed_on IS NOT NULL GROUP BY session_id;
