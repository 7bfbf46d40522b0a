INSERT INTO raw.version VALUES ($fingerprint);
