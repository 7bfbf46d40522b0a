-- As `Claim`s, oldest first: those of some days, and of some projects if `projects` is not NULL.
SELECT
    {
        item_id: item_id, kind: kind, text: text, author: author, is_resolved: is_resolved, is_stated: is_stated,
        confidence: confidence, topic: topic, signature: signature, details: details, evidence: evidence
    } AS item,
    session_id,
    day,
    project,
    row_number() OVER (ORDER BY moment) AS "order"
FROM raw.claims
WHERE day BETWEEN $first AND $last AND ($projects IS NULL OR list_contains($projects::TEXT[], project))
ORDER BY "order";
