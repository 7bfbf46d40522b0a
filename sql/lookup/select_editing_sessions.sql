-- Sessions that edited a repository's files from `first` on.
SELECT DISTINCT session_id FROM edits WHERE day >= $first AND project IN (SELECT project FROM raw.namings WHERE is_repository);
