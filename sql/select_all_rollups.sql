SELECT *, inputs != '' AS is_ours FROM raw.revisions WHERE path IS NOT NULL;
