SELECT pattern_id, item_id FROM raw.mentions ANTI JOIN raw.sightings USING (pattern_id, item_id);
