SELECT DISTINCT path FROM raw.faults WHERE is_malformed;
