-- Internal. One file for each session and day, where somebody has left a copy.
CREATE VIEW raw.session_files AS
SELECT *
FROM raw.sessions
QUALIFY session_id = 'unknown'
    OR row_number() OVER (PARTITION BY session_id, day ORDER BY length(path), path) = 1;
