SELECT session_id FROM raw.standing_footprints WHERE is_scripted;
