-- As `Document`s: what there is to search in these archive files.
WITH
    wanted AS (SELECT unnest(from_json($paths, '["TEXT"]')) AS path),
    files AS (FROM raw.session_files SEMI JOIN wanted USING (path)),
    worked AS (
        SELECT path, flatten(list(lines ORDER BY change_id)) AS lines
        FROM (
            SELECT
                path, change_id,
                [['Change', concat_ws(' ', title, '(PR #' || pull_request || ')', nullif(shares.branch, ''), state, nullif(landed_hash[:12], ''))]]
                    || [
                        ['Commit', concat_ws(' ', nullif(made.commit_hash[:12], ''), made.subject, 'landed as ' || nullif(made.landed_hash[:12], ''))]
                        FOR made IN commits IF made.day = files.day
                    ] AS lines
            FROM files
            JOIN (SELECT session_id, unnest(shares, max_depth := 2) FROM raw.standing_attributions) AS shares USING (session_id)
            WHERE list_contains(days, files.day)
        )
        GROUP BY path
    )
SELECT
    path, 'session' AS noun, session_id AS id, session_id, project AS projects, 'session' AS kind, day, overview AS text,
    concat_ws(' ', experience.goal, first_prompt, array_to_string(tickets, ' ')) AS more,
    coalesce(lines, []) AS details, machine, false AS is_hearsay, false AS is_inferred
FROM files
LEFT JOIN worked USING (path)
UNION ALL
SELECT
    path, 'item', item_id, session_id, project, kind, day, text, topic, details, machine, is_hearsay,
    NOT is_stated AND model IS NULL
FROM raw.items
JOIN files USING (path)
UNION ALL
SELECT
    path, 'pattern', pattern_id, NULL, coalesce(seen.projects, ''), 'pattern', seen.day, description, '',
    CASE WHEN action != '' THEN [['Action', action]] ELSE [] END, NULL, false, false
FROM raw.pattern_files
SEMI JOIN wanted USING (path)
LEFT JOIN (
    SELECT path, string_agg(DISTINCT current_project, chr(10) ORDER BY current_project) AS projects, max(day) AS day
    FROM raw.mentions
    GROUP BY path
) AS seen USING (path)
UNION ALL
SELECT path, 'note', note_id, NULL, current_project, 'note', day, text, topic, [], NULL, false, false
FROM raw.notes
SEMI JOIN wanted USING (path);
