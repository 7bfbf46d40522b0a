SELECT rollups.*, inputs != '' AS is_ours FROM rollups JOIN raw.rollups AS file USING (path);
