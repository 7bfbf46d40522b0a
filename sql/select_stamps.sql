SELECT path, stamp FROM raw.files;
