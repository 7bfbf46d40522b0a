-- SQLite. The + keeps it from running the match once for each allowed row.
SELECT rowid FROM matches WHERE matches MATCH ? AND +rowid IN allowed ORDER BY rank, rowid DESC LIMIT ?;
