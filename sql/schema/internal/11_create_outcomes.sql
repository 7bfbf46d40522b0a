-- Internal. Each occurrence as last recorded, unless it is forgotten, in its session's project.
CREATE VIEW raw.standing_occurrences AS
SELECT occurrences.* REPLACE (coalesce(sessions.project, occurrences.project) AS project)
FROM raw.occurrences
LEFT JOIN raw.sessions USING (session_id, day)
WHERE session_id NOT IN (SELECT session_id FROM raw.tombstones)
QUALIFY row_number() OVER (PARTITION BY occurrence_id ORDER BY turns DESC, "at", occurrences.path, line) = 1;

-- Internal. The occurrences that are evidence of each pattern. Taking a session's line out of its file ends that.
CREATE VIEW raw.cases AS
SELECT DISTINCT pattern_id, occurrence.* EXCLUDE (path, line, "at")
FROM raw.standing_occurrences AS occurrence
JOIN raw.sightings ON item_id = occurrence_id
SEMI JOIN raw.mentions USING (pattern_id, session_id, day);

CREATE VIEW raw.standing_adoptions AS
SELECT pattern_id, file, said, day AS adopted_on
FROM raw.adoptions
QUALIFY row_number() OVER (PARTITION BY pattern_id ORDER BY "at" DESC, path, line DESC) = 1 AND file != '';

-- Internal. How each adopted pattern stood on the day of that, and on each later day of work in its projects. It has
-- stopped after a week without it, in which three cases were to be expected; or after a month and five sessions.
CREATE VIEW raw.outcomes AS
WITH
    seen AS MATERIALIZED (
        SELECT pattern_id, session_id, current_project AS project, min(day) AS day
        FROM raw.mentions
        SEMI JOIN raw.standing_adoptions USING (pattern_id)
        GROUP BY ALL
    ),
    worked AS (
        SELECT pattern_id, session_id, min(day) AS day
        FROM (SELECT DISTINCT pattern_id, project, min(day) OVER (PARTITION BY pattern_id) AS first_seen FROM seen)
        JOIN raw.sessions USING (project)
        WHERE day >= first_seen AND session_id NOT IN (SELECT session_id FROM raw.standing_footprints WHERE is_scripted)
        GROUP BY ALL
    ),
    days AS (
        SELECT
            pattern_id, file, said, adopted_on,
            greatest(coalesce(seen.day, worked.day), adopted_on) AS day,
            count(seen.day) AS cases,
            count(*) AS sessions
        FROM worked
        FULL JOIN seen USING (pattern_id, session_id)
        JOIN raw.standing_adoptions USING (pattern_id)
        GROUP BY ALL
    ),
    sums AS (
        SELECT
            * EXCLUDE (cases, sessions),
            sum(CASE WHEN day = adopted_on THEN cases ELSE 0 END) OVER so_far::INT AS cases_before,
            sum(CASE WHEN day = adopted_on THEN sessions ELSE 0 END) OVER so_far::INT AS sessions_before,
            sum(CASE WHEN day > adopted_on THEN cases ELSE 0 END) OVER so_far::INT AS cases_after,
            sum(CASE WHEN day > adopted_on THEN sessions ELSE 0 END) OVER so_far::INT AS sessions_after
        FROM days
        WINDOW so_far AS (PARTITION BY pattern_id ORDER BY day)
    )
SELECT
    pattern_id,
    day,
    {
        file: file, said: said, adopted_on: adopted_on, cases_before: cases_before, sessions_before: sessions_before,
        cases_after: cases_after, sessions_after: sessions_after,
        has_stopped: cases_after = 0 AND (
            (day - adopted_on >= 7 AND sessions_after * cases_before >= 3 * sessions_before)
            OR (day - adopted_on >= 30 AND sessions_after >= 5)
        )
    } AS outcome
FROM sums;
