-- Each project's commonest, as a model has given them.
SELECT project, list(topic ORDER BY uses DESC, topic)[:30] AS topics
FROM (
    SELECT project, topic, count(*) AS uses
    FROM raw.items
    JOIN raw.sessions USING (path)
    WHERE topic != '' AND model IS NOT NULL
    GROUP BY ALL
)
GROUP BY project;
