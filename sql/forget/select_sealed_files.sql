SELECT file FROM raw.seals UNION SELECT path FROM raw.rollups WHERE sealed_at IS NOT NULL;
