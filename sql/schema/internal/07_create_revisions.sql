-- Internal. The latest revision of each period. The ledger's seal holds even if its file is edited or
-- deleted, and a rollup from another tool, which has no `inputs`, is as good as sealed.
CREATE VIEW raw.revisions AS
SELECT
    level,
    period_start,
    revision,
    rollup.* EXCLUDE (level, period_start, revision),
    seal.revision IS NOT NULL OR rollup.sealed_at IS NOT NULL OR rollup.inputs = '' AS is_sealed
FROM raw.rollups AS rollup
FULL JOIN (SELECT DISTINCT level, period_start, revision FROM raw.seals) AS seal USING (level, period_start, revision)
QUALIFY row_number() OVER (PARTITION BY level, period_start ORDER BY revision DESC) = 1;
