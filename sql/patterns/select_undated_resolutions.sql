SELECT path FROM raw.pattern_files WHERE (status = 'resolved') != (resolved_on IS NOT NULL);
