SELECT path, stamp, tables FROM raw.files;
