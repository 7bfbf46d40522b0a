-- Items that one of these commits has closed.
SELECT item_id, 'reverted' AS finding, settled_on AS day, commit, subject
FROM raw.standing_settlements
WHERE finding = 'done' AND list_contains($hashes::TEXT[], commit);
