-- As `Claim`s, oldest first: those of some days, and of some projects if `projects` is not NULL.
SELECT
    {
        item_id: item_id, kind: kind, text: text, author: author, is_resolved: is_resolved, is_stated: is_stated,
        confidence: confidence, topic: topic, signature: signature, details: details, evidence: evidence,
        category: category, is_hearsay: is_hearsay
    } AS item,
    session_id,
    day,
    project,
    row_number() OVER (ORDER BY moment) AS "order",
    resolved_on,
    said_at IS NOT NULL AS is_timed,
    item_id IN (SELECT item_id FROM raw.settlements WHERE finding = 'scripted') AS is_scripted
FROM raw.claims
LEFT JOIN raw.resolutions USING (item_id)
WHERE day BETWEEN $first AND $last AND ($projects IS NULL OR list_contains($projects::TEXT[], project))
ORDER BY "order";
