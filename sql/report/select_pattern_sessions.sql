-- One piece of evidence for each pattern and session, newest first.
SELECT pattern_id, item_id, session_id, day, seen.project, text, overview
FROM pattern_evidence AS seen
LEFT JOIN raw.session_files USING (session_id, day)
QUALIFY row_number() OVER (PARTITION BY pattern_id, session_id ORDER BY day, item_id) = 1
ORDER BY day DESC, session_id;
