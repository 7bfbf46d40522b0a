SELECT fingerprint FROM raw.version;
