SELECT machine, max(captured_through) AS captured_through FROM raw.machines GROUP BY machine ORDER BY machine;
