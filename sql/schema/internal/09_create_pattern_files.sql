-- Internal. One file for each pattern, where somebody has left a copy.
CREATE VIEW raw.pattern_files AS
FROM raw.patterns
QUALIFY row_number() OVER (PARTITION BY pattern_id ORDER BY length(path), path) = 1;
