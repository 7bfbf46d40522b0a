SELECT level, period_start AS start FROM rollups WHERE is_late;
