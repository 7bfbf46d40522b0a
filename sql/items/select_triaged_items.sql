SELECT DISTINCT item_id FROM raw.verdicts;
