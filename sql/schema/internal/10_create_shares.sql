-- Internal. Each session's footprint. It is scripted if its agent says so, or if its only prompt opens as those of
-- two other sessions do.
CREATE VIEW raw.standing_footprints AS
SELECT *, is_headless OR (template != '' AND count(*) OVER (PARTITION BY current_project, template) >= 3) AS is_scripted
FROM (
    FROM raw.footprints
    QUALIFY row_number() OVER (PARTITION BY session_id ORDER BY digest_size DESC, "at" DESC, path, line DESC) = 1
);

CREATE VIEW raw.standing_attributions AS
FROM raw.attributions
QUALIFY row_number() OVER (PARTITION BY session_id ORDER BY digest_size DESC, "at" DESC, path, line DESC) = 1;

-- Internal. One row for each session and change that it took part in.
CREATE VIEW raw.shares AS
SELECT session_id, project, unnest(shares, max_depth := 2)
FROM raw.standing_attributions
JOIN (SELECT session_id, min(project) AS project FROM raw.sessions GROUP BY session_id) USING (session_id);
