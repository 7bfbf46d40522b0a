-- SQLite: converts an index that has the table `cursors`, whose rows are all of JSONL files.
-- The version is that of `Transcript.version`, and the cursor that of transcripts/agents/jsonl.py.
BEGIN IMMEDIATE;
DELETE FROM transcripts;  -- there are rows only if an older release has used the index since: they are stale
INSERT INTO transcripts (name, version, cursor, faults)
SELECT
    transcript,
    size || ':' || modified_ns,
    CASE WHEN state != '' THEN CAST(
        '{"offset":' || byte_offset || ',"seam":"' || lower(hex(seam)) || '","reader":' || state || '}' AS BLOB
    ) END,
    CASE WHEN has_faults AND json_valid(state) THEN json_object(
        'damaged_count', json_extract(state, '$.damaged_count'),
        'first_damaged_line', json_extract(state, '$.first_damaged_line'),
        'unknown_types', json(json_extract(state, '$.unknown_types'))
    ) END
FROM (SELECT *, CAST(reader AS TEXT) AS state FROM cursors);
DROP TABLE cursors;
COMMIT;
