-- One piece of evidence for each pattern and session, newest first.
SELECT pattern_id, session_id, day, project, text
FROM pattern_evidence
QUALIFY row_number() OVER (PARTITION BY pattern_id, session_id ORDER BY day, item_id) = 1
ORDER BY day DESC, session_id;
