-- Also those whose line a person has taken out of a pattern's file.
SELECT item_id FROM raw.sightings UNION SELECT item_id FROM raw.mentions WHERE item_id IS NOT NULL;
