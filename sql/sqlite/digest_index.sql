-- SQLite: what has been read into the digests. It is rebuilt from them if it is lost.
CREATE TABLE IF NOT EXISTS transcripts (
    name TEXT PRIMARY KEY,
    version TEXT,  -- the one that was read to its end, if any
    cursor BLOB,  -- where reading goes on; only the transcript's source knows what it means
    faults TEXT  -- JSON, if anything was passed over
);
CREATE TABLE IF NOT EXISTS digests (
    number INTEGER PRIMARY KEY,
    session_id TEXT NOT NULL UNIQUE,
    size INTEGER NOT NULL DEFAULT 0,  -- bytes past it were written by a process that was killed
    place BLOB,
    is_place_main INTEGER NOT NULL DEFAULT 0,
    surveyed TEXT NOT NULL DEFAULT '',  -- what pending_days was computed from
    pending_days TEXT NOT NULL DEFAULT '[]'
);
CREATE TABLE IF NOT EXISTS seen (
    event INTEGER PRIMARY KEY,  -- a hash of the id of an event, or of a record that a title could name
    digest INTEGER NOT NULL,
    at INTEGER NOT NULL,
    count INTEGER NOT NULL
);
CREATE TABLE IF NOT EXISTS waiting_titles (
    title INTEGER PRIMARY KEY,
    leaf INTEGER NOT NULL,  -- the record that it describes, which is not in `seen` yet
    content BLOB NOT NULL
);
CREATE INDEX IF NOT EXISTS waiting_titles_by_leaf ON waiting_titles (leaf);
CREATE TABLE IF NOT EXISTS scans (only_row INTEGER PRIMARY KEY CHECK (only_row = 1), at INTEGER NOT NULL);
CREATE TABLE IF NOT EXISTS beginnings (at INTEGER PRIMARY KEY);  -- the least is where the history starts
