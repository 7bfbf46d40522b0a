SELECT period FROM rollups WHERE level = 'weekly' ORDER BY period_start DESC LIMIT 1;
