CREATE VIEW rejections AS
SELECT
    "at" AS rejected_at,  -- UTC
    judgement,  -- as in calls
    subject,  -- as in calls
    reason,  -- what the reply had, or lacked
    count  -- how often
FROM raw.rejections
ORDER BY ALL;
