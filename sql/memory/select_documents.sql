-- What there is to search in these archive files.
SELECT path, noun, id, chr(10) || projects || chr(10) AS projects, kind, day::TEXT AS day, text, words, fix, is_hearsay
FROM (
    SELECT
        path, 'session' AS noun, session_id AS id, project AS projects, 'session' AS kind, day, overview AS text,
        concat_ws(' ', overview, experience.goal, first_prompt, array_to_string(tickets, ' ')) AS words,
        NULL AS fix, false AS is_hearsay
    FROM raw.session_files
    UNION ALL
    SELECT
        path, 'item', item_id, project, kind, day, text,
        concat_ws(' ', text, topic, array_to_string([pair[2] FOR pair IN details], ' ')),
        [pair[2] FOR pair IN details IF pair[1] = 'Fix'][1], is_hearsay
    FROM raw.items
    JOIN raw.session_files USING (path)
    UNION ALL
    SELECT
        path, 'pattern', pattern_id, seen.projects, 'pattern', seen.day, description, description || ' ' || action,
        NULL, false
    FROM raw.pattern_files
    LEFT JOIN (
        SELECT path, string_agg(DISTINCT current_project, chr(10) ORDER BY current_project) AS projects, max(day) AS day
        FROM raw.mentions
        GROUP BY path
    ) AS seen USING (path)
    UNION ALL
    SELECT path, 'note', note_id, current_project, 'note', day, text, text || ' ' || topic, NULL, false FROM raw.notes
)
WHERE path IN (SELECT unnest(from_json($paths, '["TEXT"]')));
