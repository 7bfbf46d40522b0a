-- Internal. Each item's latest verdict.
CREATE VIEW raw.standing_verdicts AS
FROM raw.verdicts
QUALIFY row_number() OVER (PARTITION BY item_id ORDER BY "at" DESC, path, line DESC) = 1;
