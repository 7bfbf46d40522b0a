-- SQLite: removes all in the digest index that holds text, with its free pages and its log.
DELETE FROM transcripts;
DELETE FROM waiting_titles;
VACUUM;
PRAGMA wal_checkpoint(TRUNCATE);
