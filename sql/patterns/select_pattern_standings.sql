-- What each pattern's file should say. `fix` is how the item's own project dealt with it, if it did.
WITH
    fixes AS (
        SELECT item_id, coalesce([pair[2] FOR pair IN details IF pair[1] = 'Fix'][1], text) AS fix, is_resolved
        FROM raw.items
    ),
    cases AS (
        SELECT
            pattern_id,
            list(
                {
                    mention: {day: seen.day, project: seen.project, session_id: seen.session_id, text: seen.text, item_id: seen.item_id},
                    is_recurrence: is_recurrence,
                    is_open: coalesce(is_open, false),
                    fix: CASE WHEN NOT is_hearsay THEN coalesce(later.fix, CASE WHEN own.is_resolved THEN own.fix END) END
                }
                ORDER BY seen.day, seen.project, seen.session_id, seen.item_id
            ) AS cases
        FROM pattern_evidence AS seen
        LEFT JOIN items USING (item_id)
        LEFT JOIN fixes AS own USING (item_id)
        LEFT JOIN fixes AS later ON later.item_id = resolved_by
        GROUP BY pattern_id
    ),
    -- Lines whose session was summarized again, and no longer has that item.
    stale AS (
        SELECT pattern_id, list(item_id) AS stale_item_ids
        FROM raw.mentions
        SEMI JOIN raw.sessions USING (session_id, day)
        ANTI JOIN raw.items USING (item_id)
        WHERE item_id IS NOT NULL
        GROUP BY pattern_id
    )
SELECT path, coalesce(cases, []) AS cases, coalesce(stale_item_ids, []) AS stale_item_ids, turn_count, outcome
FROM patterns
LEFT JOIN cases USING (pattern_id)
LEFT JOIN stale USING (pattern_id)
ORDER BY pattern_id;
