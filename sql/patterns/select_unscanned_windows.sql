-- Days with items whose window has changed since it was searched for patterns.
WITH
    days AS (
        SELECT day, md5(string_agg(item_id, '' ORDER BY item_id)) AS items
        FROM raw.claims
        WHERE day IS NOT NULL
        GROUP BY day
    ),
    windows AS (
        SELECT last.day, md5(string_agg(held.items, '' ORDER BY held.day))[:12] AS inputs
        FROM days AS last
        JOIN days AS held ON held.day <= last.day AND held.day > last.day - $window_days::INT
        GROUP BY last.day
    )
SELECT day, inputs FROM windows ANTI JOIN raw.scans USING (day, inputs) ORDER BY day;
