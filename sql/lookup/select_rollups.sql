FROM rollups WHERE list_contains($ids::TEXT[], period) ORDER BY length(period) DESC, period;
