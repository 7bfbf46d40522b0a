SELECT min(day) FROM raw.sessions;
