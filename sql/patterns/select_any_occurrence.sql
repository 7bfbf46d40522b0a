SELECT occurrence_id FROM raw.occurrences LIMIT 1;
