-- As `Statement`s, oldest first: what memory can be made of. An item that has no verdict yet is taken as the
-- offline analyst would, or as sure as the model was that found it.
WITH
    said AS (
        SELECT
            claim.*,
            coalesce(original_id, item_id) AS key,
            resolved_by,
            resolved_on,
            NOT is_stated AND session.model IS NULL AS is_inferred,
            coalesce(list_position(['review', 'file'], action), 0) AS worth,
            coalesce(reason_stale, '') AS stale,
            NOT is_hearsay AND CASE
                WHEN verdict.analyst NOT IN ('', 'offline') THEN is_remembered
                WHEN is_loose_end THEN
                    (action != 'skip' OR is_remembered) IS NOT false AND NOT (is_inferred AND kind = 'problem')
                ELSE coalesce(
                    is_remembered,
                    is_stated OR author = 'user' OR (is_resolved AND is_inferred) IS true
                        OR (confidence > 0.5 AND kind != 'success')
                )
            END AS is_vouched
        FROM raw.claims AS claim
        JOIN raw.sessions AS session USING (path)
        LEFT JOIN raw.standing_verdicts AS verdict USING (item_id)
        LEFT JOIN (SELECT item_id, reason AS reason_stale FROM raw.standing_reassessments) USING (item_id)
        LEFT JOIN raw.resolutions USING (item_id)
        LEFT JOIN raw.repeats USING (item_id)
        LEFT JOIN raw.closures USING (item_id)
        WHERE claim.day IS NOT NULL AND NOT (is_loose_end AND (resolved_by IS NOT NULL OR closed_on IS NOT NULL))
            AND item_id NOT IN (SELECT item_id FROM raw.settlements WHERE finding = 'scripted')
    )
SELECT
    item_id AS id, key, project, kind, text, day, author, [session_id] AS session_ids, is_vouched AS is_remembered,
    topic, details, [cited.quote FOR cited IN evidence] AS quotes, is_loose_end AS is_open, is_inferred,
    is_hearsay, resolved_by AS replaced_by, resolved_on AS replaced_on, worth, stale
FROM said
QUALIFY bool_or(is_vouched OR item_id IN (SELECT id FROM raw.curations)) OVER (PARTITION BY key)
ORDER BY moment;
